// The interpolative decomposition: a few of a matrix's own columns, which give all the others.
#pragma once

#include <vector>

#include "core/numerics/matrix.h"

namespace dtn {

// a(all, redundant) ≈ a(all, kept) weights
struct Skeleton {
  std::vector<Index> kept;
  std::vector<Index> redundant;
  Matrix weights;

  // Of so many columns that nothing depends on.
  static Skeleton empty(Index columns);
  // By pivoted QR, until no column is further than `tolerance` from the span of those kept.
  static Skeleton of(Matrix a, double tolerance);

  Index rank() const { return std::ssize(kept); }
  Index size() const { return rank() + std::ssize(redundant); }
  // With P for the matrix in a ≈ a(all, kept) P, these are P x and Pᵀ y.
  Matrix condense(const MatrixView& x) const;
  Matrix expand(const MatrixView& y) const;
  std::size_t bytes() const { return bytes_of(weights) + size() * sizeof(Index); }
};

}  // namespace dtn
