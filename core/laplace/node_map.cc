#include "core/laplace/node_map.h"

namespace dtn {
namespace {

constexpr Index kNodeBlock = 512;

}  // namespace

NodeMap::NodeMap(const Operator& op, const Interpolation& nodes) {
  const BoundaryFit& model = op.model();
  const std::vector<Place>& checks = model.collocation.checks;
  projected_ = model.project(nodes.weights(model.collocation.points));
  residual_ = -(model.check_scales().asDiagonal() * nodes.weights(checks));
  for (Index first = 0; first < residual_.rows(); first += kTargetBlock) {
    const Matrix rows = model.divided(model.check_rows(first));
    residual_.middleRows(first, rows.rows()) += product(rows, projected_);
  }
  gauge_ = product(model.divided(op.gauge_rows()), projected_);
  interpolation_errors_ = model.check_scales().asDiagonal() * nodes.interpolation_errors(checks);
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
    : matrix_(product(op.model().divided(op.rows(targets)), nodes.projected())),
      kernel_(op.influence().kernel(targets)),
      derivative_(targets.derivative()),
      bound_(op, nodes.residual(), nodes.interpolation_errors(), kernel_, targets.derivative()) {
  for (Index i = 0; i < matrix_.rows(); ++i) {
    if (std::isnan(matrix_(i, 0))) undefined_.push_back(i);
  }
}

Matrix TargetMap::errors(const Operator& op, const Quality& quality) const {
  Matrix result = op.influence().errors(kernel_, derivative_, quality.misfit);
  result(undefined_, Eigen::all).setConstant(kNaN);
  return result;
}

Answer TargetMap::apply(const Operator& op, const NodeMap& nodes, const MatrixView& values) const {
  Answer answer{.values = product(matrix_, values)};
  const std::vector<Index> rough = bound_.estimate(values, answer);
  if (std::ssize(rough) == values.cols()) {
    answer.errors = errors(op, nodes.assess(op, values));
  } else if (!rough.empty()) {
    answer.errors(Eigen::all, rough) = errors(op, nodes.assess(op, values(Eigen::all, rough)));
  }
  answer.errors(undefined_, Eigen::all).setConstant(kNaN);
  return answer;
}

Answer TargetMap::apply(const Operator& op, const MatrixView& values,
                        const Quality& quality) const {
  return {.values = product(matrix_, values), .errors = errors(op, quality)};
}

// The interpolant is the data here, by definition, so its own error does not count. Its strengths
// are so large that they serve only to measure the misfit.
Answer node_matrix(const Operator& op, const Interpolation& nodes, const Targets& targets,
                   const Checkpoint& checkpoint) {
  const BoundaryFit& model = op.model();
  const SparseRows to_points = nodes.weights(model.collocation.points);
  const SparseRows to_checks = nodes.weights(model.collocation.checks);
  Answer entries{.values = Matrix(targets.size(), to_points.cols())};
  entries.errors.resizeLike(entries.values);
  for (Index first = 0; first < to_points.cols(); first += kNodeBlock) {
    const Index count = std::min(kNodeBlock, to_points.cols() - first);
    const Matrix at_points = to_points.middleCols(first, count);
    const Matrix misfit =
        op.fit_values(at_points, to_checks.middleCols(first, count)).quality.misfit;
    entries.errors.middleCols(first, count) = op.influence().errors(targets, misfit, checkpoint);
    const Matrix projected = model.project(at_points);
    for (Index row = 0; row < targets.size(); row += kTargetBlock) {
      if (checkpoint) checkpoint();
      const Targets block = targets.block(row);
      entries.values.block(row, first, block.size(), count) =
          product(model.divided(op.rows(block)), projected);
    }
  }
  return entries;
}

}  // namespace dtn
