// The boundary data of one query, checked against its domain and nodes.
#pragma once

#include <memory>
#include <vector>

#include "core/data/expression.h"
#include "dtn/v1/query.pb.h"
#include "server/methods/loaded.h"

namespace dtn::server {

class Batch {
 public:
  Batch(const v1::BoundaryData& message, const OperatorSpec& spec);

  Index cases() const { return expressions_.empty() ? values_.cols() : std::ssize(expressions_); }
  const Conditions& conditions() const { return conditions_; }
  // Empty unless the data are expressions.
  std::span<const Expression> expressions() const { return expressions_; }
  bool given_at_nodes() const { return expressions_.empty() && !samples_; }
  // A column for each case. Only if given_at_nodes().
  const Matrix& values() const { return values_; }

  // The data at any places, with a column for each case. Not if given_at_nodes().
  Matrix at(std::span<const Place> places) const;
  Fit fit(const LoadedOperator& loaded) const;
  // For samples at points of their own: nodes that carry them where the operator's own cannot.
  // Otherwise empty.
  std::vector<Place> closer_nodes(const OperatorSpec& spec, double tolerance) const;

 private:
  Fit fit_expressions(const Operator& op, std::span<const Expression> expressions) const;

  Conditions conditions_;
  std::vector<Expression> expressions_;
  Matrix values_;
  std::unique_ptr<Interpolation> samples_;
};

// Throws if there are too many, or one cannot be read.
std::vector<Expression> read_expressions(
    const google::protobuf::RepeatedPtrField<std::string>& texts, int dimension = 2);

// A column for each case, or none for expressions. Throws unless each has one for each of `places`.
Matrix read_boundary_values(const v1::BoundaryData& message, Index places, int most_cases);

// Throws if a fit of so many cases would take too much memory.
void require_room(const Operator& op, Index cases);

// Throws unless every value is finite. `noun` is what the message calls the place of a row.
void require_finite(const Matrix& values, std::string_view noun);

}  // namespace dtn::server
