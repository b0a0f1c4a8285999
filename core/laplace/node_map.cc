#include "core/laplace/node_map.h"

namespace dtn {

NodeMap::NodeMap(const Operator& op, const Interpolation& nodes) {
  const auto& [sources, collocation, factors] = op.model();
  projected_ =
      factors.project(collocation.weights.asDiagonal() * nodes.weights(collocation.points));
  residual_ = product(factors.divided(op.check_rows()), projected_);
  residual_ -= nodes.weights(collocation.checks);
  gauge_ = product(factors.divided(op.gauge_rows()), projected_);
  interpolation_errors_ = nodes.interpolation_errors(collocation.checks);
}

Quality NodeMap::assess(const Operator& op, const MatrixView& values) const {
  return assess_in_blocks(values.cols(), [&](Index first, Index count) {
    const MatrixView block = values.middleCols(first, count);
    Quality quality =
        op.assess(product(residual_, block), column_sizes(block), product(gauge_, block));
    quality.misfit += op.model().collocation.patch_maxima(interpolation_errors_ * block);
    return quality;
  });
}

std::size_t NodeMap::bytes() const {
  return bytes_of(projected_) + bytes_of(residual_) + bytes_of(gauge_) +
         interpolation_errors_.nonZeros() * (sizeof(double) + sizeof(int));
}

TargetMap::TargetMap(const Operator& op, const NodeMap& nodes, const Targets& targets)
    : matrix_(product(op.model().factors.divided(op.rows(targets)), nodes.projected())),
      influence_(op.model().collocation, op.domain().diameter(), targets),
      bound_(op, nodes.residual(), nodes.interpolation_errors(), influence_.kernel(),
             targets.derivative()) {
  for (Index i = 0; i < matrix_.rows(); ++i) {
    if (std::isnan(matrix_(i, 0))) undefined_.push_back(i);
  }
}

Matrix TargetMap::errors(const Quality& quality) const {
  Matrix result = influence_.errors(quality.misfit);
  result(undefined_, Eigen::all).setConstant(kNaN);
  return result;
}

Answer TargetMap::apply(const Operator& op, const NodeMap& nodes, const MatrixView& values) const {
  Answer answer{.values = product(matrix_, values)};
  const std::vector<Index> rough = bound_.estimate(values, answer);
  if (std::ssize(rough) == values.cols()) {
    answer.errors = errors(nodes.assess(op, values));
  } else if (!rough.empty()) {
    answer.errors(Eigen::all, rough) = errors(nodes.assess(op, values(Eigen::all, rough)));
  }
  answer.errors(undefined_, Eigen::all).setConstant(kNaN);
  return answer;
}

Answer TargetMap::apply(const MatrixView& values, const Quality& quality) const {
  return {.values = product(matrix_, values), .errors = errors(quality)};
}

// The interpolant is the data here, by definition, so its own error does not count.
Answer TargetMap::entries(const Operator& op, const NodeMap& nodes) const {
  const Matrix misfit = op.model().collocation.patch_maxima(nodes.residual()).array() + kEpsilon;
  return {.values = matrix_, .errors = influence_.errors(misfit)};
}

}  // namespace dtn
