// The conditions that a user puts on single edges, with their formulas. On the other edges u is
// prescribed. Those, and any without a formula, take the query's data.
#pragma once

#include <optional>
#include <string>

#include "core/data/interpolation.h"
#include "core/data/survey.h"
#include "core/laplace/boundary_condition.h"

namespace dtn {

struct Condition {
  Point on_edge;  // In the user's coordinates.
  double robin = kHeld;
  std::string formula;
};

// Refers to the domain. Immutable, and so safe to share between threads.
class Conditions {
 public:
  // An edge runs from one vertex to the next, and a loop with no vertices is one edge. Throws if
  // one has two conditions, or a point names none.
  explicit Conditions(const Domain& domain, std::span<const Condition> list = {});

  const BoundaryCondition& left_side() const { return left_side_; }
  // In the order of the edges, and each named by its middle.
  std::vector<Condition> list() const;
  // Null where the query's data hold.
  const Expression* formula_at(const Place& place) const;
  // For a query without data. Throws unless every edge has a formula.
  void require_complete() const;
  // Whether every formula is "0".
  bool homogeneous() const;

  // The right side, with a row for each place and a column for each case of the query's data.
  Matrix right_side(std::span<const Expression> data, std::span<const Place> places) const;
  Survey survey(const Expression& data) const;
  // For samples of the data. It is 0 where a formula holds.
  Interpolation::Kinds kinds() const;

 private:
  Place middle_of(const EdgeCondition& edge) const;

  const Domain* domain_;
  BoundaryCondition left_side_;
  std::vector<std::optional<Expression>> formulas_;  // For each of its edges.
};

}  // namespace dtn
