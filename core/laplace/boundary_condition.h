// What is prescribed on each part of the boundary: u, or a u + ∂u/∂ν.
#pragma once

#include <cstdint>
#include <vector>

#include "core/geometry/loop.h"
#include "core/laplace/sources.h"

namespace dtn {

// The Robin coefficient a of an edge on which u itself is prescribed.
inline constexpr double kHeld = kInfinity;

struct EdgeCondition {
  int loop = 0;
  double begin = 0;
  double end = 0;
  double robin = 0;  // 0 for a Neumann condition.
};

// The left side of a condition at some places. Each is scaled, so that it is like a value on the
// scale of the gap to its neighbours.
struct ConditionRows {
  TargetList targets;
  Vector scales;  // The right side must be multiplied by these.
};

struct BoundaryCondition {
  enum class Kind : std::uint8_t { kDirichlet, kNeumann };

  Kind kind = Kind::kDirichlet;      // Wherever none of the edges is.
  std::vector<EdgeCondition> edges;  // By loop, and then by arc length.
  // Whether the flux is prescribed everywhere, and a uniform one is to be fitted along with it,
  // which is what the data lack to be compatible.
  bool floating = false;
  // Relative to each column's length. It keeps strengths bounded where sources are redundant.
  double ridge = 1e-14;
  double heaviest_weight = kInfinity;

  bool all_held() const;
  // Its number among the edges, or -1.
  Index edge_at(const Place& place) const;
  double robin_at(const Place& place) const;
  ConditionRows rows(std::span<const Place> places, const Vector& gaps) const;
};

}  // namespace dtn
