// Seen from the boundary, any charges that lie deep in a body act like charges at a few fixed
// points: the proxies. Their potential at as many probes on the boundary tells what those are.
// Both sets come from an interpolative decomposition. Immutable, and so safe to share between
// threads. See docs/theory.md#the-boundary-engine.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/laplace/sources.h"
#include "core/numerics/least_squares.h"

namespace dtn {

class Proxies {
 public:
  // The deepest of a few standard depths that is within the clearance. None if it would take too
  // many proxies to be worth it for so many charges.
  static std::optional<double> depth_for(const Domain& domain, double clearance, Index charges);

  // For charges that are at least this far from the boundary.
  Proxies(const Domain& domain, double depth);

  std::span<const Point> points() const { return points_; }
  std::span<const Point> probes() const { return probes_; }

  // The proxies' charges that give these potentials at the probes.
  Matrix charges(Matrix potentials) const { return factors_.solve(std::move(potentials)); }
  // The probes' charges that give these potentials at the proxies. That is the transposed map.
  Matrix probe_charges(Matrix potentials) const;

  std::size_t bytes() const { return bytes_of(kernel_) + factors_.bytes(); }

 private:
  std::vector<Point> points_;
  std::vector<Point> probes_;
  Matrix kernel_;  // A row for each probe, and a column for each proxy.
  LeastSquares factors_;
};

// The field of a unit charge at each point, in a column for each.
Matrix charge_rows(const Domain& domain, std::span<const Point> points, const Targets& targets);

}  // namespace dtn
