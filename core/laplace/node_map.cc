#include "core/laplace/node_map.h"

namespace dtn {

NodeMap::NodeMap(const Operator& op, const Interpolation& nodes) {
  const auto& [sources, collocation, factors] = op.model();
  projected_ =
      factors.project(collocation.weights.asDiagonal() * nodes.weights(collocation.points));
  residual_ = product(factors.divided(op.check_rows()), projected_);
  residual_ -= nodes.weights(collocation.checks);
  gauge_ = product(factors.divided(op.gauge_rows()), projected_);
  doubts_ = nodes.doubts(collocation.checks);
}

Quality NodeMap::assess(const Operator& op, const MatrixView& values) const {
  return assess_in_blocks(values.cols(), [&](Index first, Index count) {
    const MatrixView block = values.middleCols(first, count);
    Quality quality =
        op.assess(product(residual_, block), column_sizes(block), product(gauge_, block));
    quality.misfit += op.model().collocation.patch_maxima(doubts_ * block);
    return quality;
  });
}

std::size_t NodeMap::bytes() const {
  return bytes_of(projected_) + bytes_of(residual_) + bytes_of(gauge_) +
         doubts_.nonZeros() * (sizeof(double) + sizeof(int));
}

TargetMap::TargetMap(const Operator& op, const NodeMap& nodes, const Targets& targets)
    : matrix_(product(op.model().factors.divided(op.rows(targets)), nodes.projected())),
      influence_(op.model().collocation, op.domain().diameter(), targets) {}

Answer TargetMap::apply(const MatrixView& values, const Quality& quality) const {
  Answer answer{.values = product(matrix_, values), .errors = influence_.errors(quality.misfit)};
  answer.errors = answer.values.array().isNaN().select(kNaN, answer.errors);
  return answer;
}

// The interpolant is the data here, by definition, so its own doubt does not count.
Answer TargetMap::entries(const Operator& op, const NodeMap& nodes) const {
  const Matrix misfit = op.model().collocation.patch_maxima(nodes.residual()).array() + kEpsilon;
  return {.values = matrix_, .errors = influence_.errors(misfit)};
}

}  // namespace dtn
