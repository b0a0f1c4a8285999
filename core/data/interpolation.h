// Extends samples on the boundary to all of it, and says how far to trust the result.
//
// Each side is interpolated by local polynomials in arc length. Two sides share one value at their
// vertex, unless it is a corner and both have samples enough to stand alone: then data may jump.
#pragma once

#include <Eigen/SparseCore>
#include <span>
#include <vector>

#include "core/geometry/domain.h"

namespace dtn {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

// Refers to the domain, which must outlive it. Immutable, and so safe to share between threads.
class Interpolation {
 public:
  // Every loop needs at least one node, and no two may coincide.
  Interpolation(const Domain& domain, std::span<const Place> nodes);
  ~Interpolation();

  std::span<const Place> nodes() const { return nodes_; }
  // The matrix from values at the nodes to values at the places.
  SparseRows weights(std::span<const Place> places) const;
  // The same, minus a rival that does without the nearest sample. The size of its product with the
  // values estimates the interpolation error.
  SparseRows interpolation_errors(std::span<const Place> places) const;

 private:
  class LoopCurves;
  SparseRows assemble(std::span<const Place> places, bool minus_rival) const;

  std::vector<Place> nodes_;
  std::vector<LoopCurves> loops_;
};

}  // namespace dtn
