// The method of fundamental solutions: the weighted least-squares fit of sources to a boundary
// condition, by collocation (docs/theory.md#the-method-of-fundamental-solutions). A plain value,
// and all that has to be stored of an operator.
#pragma once

#include <cstdint>
#include <functional>

#include "core/laplace/collocation.h"
#include "core/numerics/least_squares.h"

namespace dtn {

struct BoundaryCondition {
  enum class Kind : std::uint8_t { kDirichlet, kNeumann };

  Kind kind = Kind::kDirichlet;
  // Relative to each column's length. It keeps strengths bounded where sources are redundant.
  double ridge = 1e-14;
  double heaviest_weight = kInfinity;

  // From the sources' strengths to what the condition prescribes at these places.
  Matrix rows(const Sources& sources, std::span<const Place> places) const;
};

struct BoundaryFit {
  Sources sources;
  Collocation collocation;
  LeastSquares factors;

  // `progress` hears the share that is done, and may throw to stop.
  static BoundaryFit factorise(Sources sources, Collocation collocation,
                               const BoundaryCondition& condition,
                               const std::function<void(double)>& progress = {});

  // For each column of data at the collocation points.
  Matrix strengths(Matrix data) const;
  std::size_t bytes() const;
};

}  // namespace dtn
