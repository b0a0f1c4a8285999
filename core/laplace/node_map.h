// The fast path: an operator composed with the interpolation from fixed nodes, so that a query is a
// few matrix products. Both classes are immutable, and valid only with the operator they came from.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include "core/laplace/operator.h"
#include "core/laplace/quick_bound.h"

namespace dtn {

// Everything about values at the nodes that does not depend on the targets.
class NodeMap {
 public:
  NodeMap(const Operator& op, const Interpolation& nodes);

  // `values` has a row for each node. The misfit includes the interpolation's error.
  Quality assess(const Operator& op, const MatrixView& values) const;

  // Qᵀ times the interpolation to the collocation points.
  const Matrix& projected() const { return projected_; }
  // From values at the nodes to the fit's residual at the check points.
  const Matrix& residual() const { return residual_; }
  // From values at the nodes to an estimate of the interpolation's error at the check points.
  const SparseRows& interpolation_errors() const { return interpolation_errors_; }
  std::size_t bytes() const;

 private:
  Matrix projected_;
  Matrix residual_;
  Matrix gauge_;
  SparseRows interpolation_errors_;
};

// The matrix from values at the nodes to values or derivatives at fixed targets.
class TargetMap {
 public:
  TargetMap(const Operator& op, const NodeMap& nodes, const Targets& targets);

  // Data so smooth that a quick bound is within the default tolerance get that as their estimate.
  Answer apply(const Operator& op, const NodeMap& nodes, const MatrixView& values) const;
  // With the full estimate, which is sharper and costs many times as much as the values do.
  Answer apply(const Operator& op, const MatrixView& values, const Quality& quality) const;
  std::size_t bytes() const { return bytes_of(matrix_) + bytes_of(kernel_) + bound_.bytes(); }

 private:
  Matrix errors(const Operator& op, const Quality& quality) const;

  Matrix matrix_;
  Matrix kernel_;  // Of the influence.
  bool derivative_;
  QuickBound bound_;
  // The targets that are corners, where derivatives are NaN.
  std::vector<Index> undefined_;
};

// Column j is the answer for data that are 1 at node j and 0 at the others.
Answer node_matrix(const Operator& op, const Interpolation& nodes, const Targets& targets,
                   const Checkpoint& checkpoint = {});

}  // namespace dtn
