#include "core/data/expression.h"

#include "core/error.h"

namespace dtn {

double Expression::operator()(Point user) const {
  Matrix steps;
  execute(program_, std::array{to_position(user)}, steps);
  return steps(0, steps.cols() - 1);
}

Vector Expression::at(const Body& body, std::span<const Position> points) const {
  constexpr std::size_t kBlock = 128;  // So that the steps' values stay in the cache.
  Vector values(points.size());
  Matrix steps;
  std::vector<Position> block;
  const Position origin = body.origin();
  for (Index first = 0; first < values.size(); first += steps.rows()) {
    block.resize(std::min(kBlock, points.size() - first));
    for (Index i = first; Position & user : block) user = origin + points[i++];
    execute(program_, block, steps);
    values.segment(first, steps.rows()) = steps.rightCols(1);
  }
  return values;
}

Matrix tabulate(std::span<const Expression> expressions, const Body& body,
                std::span<const Position> points) {
  Matrix values(points.size(), expressions.size());
  for (Index j = 0; j < values.cols(); ++j) {
    values.col(j) = expressions[j].at(body, points);
    for (Index i = 0; i < values.rows(); ++i) {
      if (!(std::abs(values(i, j)) <= kLargestValue)) {
        throw Error(
            Fault::kExpression,
            "the expression {} is {} at {}; it must be finite there, and at most {:g} in size",
            expressions[j].quoted(),
            std::isnan(values(i, j)) ? "NaN" : fmt::format("{:g}", values(i, j)),
            body.describe(points[i]), kLargestValue);
      }
    }
  }
  return values;
}

}  // namespace dtn
