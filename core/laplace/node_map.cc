#include "core/laplace/node_map.h"

#include "core/checkpoint.h"

namespace dtn {
namespace {

constexpr Index kNodeBlock = 512;

// From values at the nodes to the targets, a row at a time. A column at a time, each would be
// rounded like the fit of a spike, and that would not cancel in their sum for smooth data.
Matrix responses(const Operator& op, const Interpolation& nodes, const Targets& targets) {
  const SparseRows to_points = nodes.weights(op.model().collocation.points);
  Matrix result(targets.size(), to_points.cols());
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    checkpoint();
    const Targets block = targets.block(first);
    result.middleRows(first, block.size()) = op.model().data_rows(op.rows(block)) * to_points;
  }
  return result;
}

}  // namespace

NodeMap::NodeMap(const Operator& op, const Interpolation& nodes, const NodeMisfit& misfit,
                 const Targets& targets)
    : matrix_(responses(op, nodes, targets)),
      gains_(op.influence().sums(targets, Matrix(misfit.spread()))),
      derivative_(targets.derivative()) {
  for (Index i = 0; i < matrix_.rows(); ++i) {
    if (std::isnan(matrix_(i, 0))) gains_.row(i).setConstant(kNaN);
  }
}

Answer NodeMap::apply(const NodeMisfit& misfit, const MatrixView& values) const {
  const Matrix levels = misfit.levels(values);
  Answer answer{.values = product(matrix_, values), .errors = product(gains_, levels)};
  if (!derivative_) cap(answer.errors, misfit.largest_errors(levels));
  return answer;
}

// The interpolant is the data here, by definition, so its own error does not count. Its strengths
// are so large that they serve only to measure the misfit.
Answer node_matrix(const Operator& op, const Interpolation& nodes, const Targets& targets) {
  const BoundaryFit& model = op.model();
  const SparseRows to_points = nodes.weights(model.collocation.points);
  const SparseRows to_checks = nodes.weights(model.collocation.checks);
  Answer entries{.values = responses(op, nodes, targets)};
  entries.errors.resizeLike(entries.values);
  for (Index first = 0; first < to_points.cols(); first += kNodeBlock) {
    const Index count = std::min(kNodeBlock, to_points.cols() - first);
    const Matrix misfit =
        op.fit_values(to_points.middleCols(first, count), to_checks.middleCols(first, count))
            .quality.misfit;
    entries.errors.middleCols(first, count) = op.influence().errors(targets, misfit);
  }
  return entries;
}

}  // namespace dtn
