// Regularised least squares for a Hierarchy, at a cost in proportion to its size. In each block, a
// small QR eliminates the combinations of columns that no other block sees. With a single block,
// this is LeastSquares, and the same rule holds: the pseudo-inverse is never formed.
// See docs/theory.md#the-hierarchical-fit.
#pragma once

#include <functional>
#include <vector>

#include "core/numerics/hierarchy.h"
#include "core/numerics/least_squares.h"

namespace dtn {

class HierarchicalQr {
 public:
  HierarchicalQr() = default;
  // Prepares to minimise |weights ∘ (A x - b)|² + |ridge ∘ x|², over as many of A's first rows as
  // there are weights. `progress` hears the share that is done, and may throw to stop.
  HierarchicalQr(Hierarchy matrix, Vector weights, const Vector& ridge,
                 const std::function<void(double)>& progress = {});

  const Hierarchy& matrix() const { return matrix_; }
  // Qᵀ (weights ∘ b)
  Matrix project(const MatrixView& b) const;
  // The transpose of that map, times y
  Matrix lift(const MatrixView& y) const;
  // R⁻¹ Qᵀ (weights ∘ b)
  Matrix solve(const MatrixView& b) const;
  // rows R⁻¹
  Matrix divided(const MatrixView& rows) const;
  std::size_t bytes() const;

 private:
  // A block's unknowns are its redundant columns, its kept ones, and the values that the columns
  // outside it give at the rows that it keeps. Its triangle retains the rows of the first kind.
  struct Front {
    LeastSquares factors;
    std::vector<Index> fitted;  // Its own rows that have weights.
    Index start = 0;            // Of its share of Qᵀ b.
  };

  Matrix equations(std::size_t index, std::vector<Matrix>& left) const;

  Hierarchy matrix_;
  Vector weights_;
  std::vector<Front> fronts_;
};

}  // namespace dtn
