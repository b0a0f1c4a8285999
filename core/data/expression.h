// Formulas in x and y, and for a solid z, as users type them.
#pragma once

#include <span>
#include <string>

#include "core/data/parser.h"
#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

// Larger data would overflow once fitted.
inline constexpr double kLargestValue = 1e150;

// Immutable, and so safe to share between threads.
class Expression {
 public:
  // Throws an Error that names the position of the mistake.
  explicit Expression(std::string text, int dimension = 2)
      : text_(std::move(text)), program_(parse(text_, dimension)) {}

  const std::string& text() const { return text_; }
  std::string quoted() const { return quote(text_); }
  const Program& program() const { return program_; }
  // A term or a branch of this expression, which messages still call by the whole text.
  Expression part(Program program) const { return {text_, std::move(program)}; }

  // The value at a point in the user's coordinates, finite or not.
  double operator()(Point user) const;
  // The same at local points.
  Vector at(const Body& body, std::span<const Position> points) const;
  Vector at(const Domain& domain, std::span<const Point> points) const {
    return at(domain, to_positions(points));
  }

 private:
  Expression(std::string text, Program program)
      : text_(std::move(text)), program_(std::move(program)) {}

  std::string text_;
  Program program_;
};

// A row for each local point and a column for each expression. Throws where a value is not finite.
Matrix tabulate(std::span<const Expression> expressions, const Body& body,
                std::span<const Position> points);
inline Matrix tabulate(std::span<const Expression> expressions, const Domain& domain,
                       std::span<const Point> points) {
  return tabulate(expressions, domain, to_positions(points));
}

}  // namespace dtn
