// An operator composed with the interpolation from fixed nodes, as a matrix.
// See docs/theory.md#values-at-the-nodes.
#pragma once

#include "core/laplace/node_misfit.h"

namespace dtn {

// From values at the nodes to values or derivatives at fixed targets. To rounding, it answers as
// Operator::evaluate() does with the NodeMisfit. Immutable.
class NodeMap {
 public:
  NodeMap(const Operator& op, const Interpolation& nodes, const NodeMisfit& misfit,
          const Targets& targets);

  // `misfit` is the constructor's.
  Answer apply(const NodeMisfit& misfit, const MatrixView& values) const;
  std::size_t bytes() const { return bytes_of(matrix_) + bytes_of(gains_); }

 private:
  Matrix matrix_;
  Matrix gains_;  // From the misfit's levels to the errors.
  bool derivative_;
};

// Column j is the answer for data that are 1 at node j and 0 at the others.
Answer node_matrix(const Operator& op, const Interpolation& nodes, const Targets& targets);

}  // namespace dtn
