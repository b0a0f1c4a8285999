// The misfit of values at fixed nodes, bounded without fitting them. A few dozen levels stand for
// it, and each is the largest of eight linear functions of the data:
//
// - On each run of a few patches, eight of the interpolation's errors span all the others.
// - On each region of a few runs, eight random sums measure the length of the fit's residual.
//
// Immutable, and valid only with the operator that it came from.
// See docs/theory.md#values-at-the-nodes.
#pragma once

#include "core/laplace/operator.h"
#include "core/numerics/strips.h"

namespace dtn {

class NodeMisfit {
 public:
  // The operator's solutions must not float.
  NodeMisfit(const Operator& op, const Interpolation& nodes);

  // `values` has a row for each node. The result has one for each run, and then for each region.
  Matrix levels(const MatrixView& values) const;
  // From the levels to the misfit of each patch.
  const SparseRows& spread() const { return spread_; }
  // Influence::largest_errors() of that misfit.
  Vector largest_errors(const MatrixView& levels) const;
  // For each case, the largest value at the nodes where u is prescribed.
  Vector held_sizes(const MatrixView& values) const;
  std::size_t bytes() const;

 private:
  Strips strips_;
  std::vector<Index> regions_;  // Of each run, by the number of its level.
  SparseRows spread_;
  Vector drifts_;  // From the levels to the drift.
  std::vector<Index> held_nodes_;
};

}  // namespace dtn
