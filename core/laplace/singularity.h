// The points of the boundary at which solutions stop being analytic, and the line source that
// captures each: corners, tangent joints, spline knots, and breaks in the data.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include <span>
#include <vector>

#include "core/data/survey.h"
#include "core/laplace/boundary_condition.h"

namespace dtn {

struct Singularity {
  static constexpr int kMaxOrder = 10;

  Place place;
  double turn = 0;
  // At a corner or a break, data may jump and flux may be infinite.
  bool sharp = false;
  // Where a source's jump meets the boundary, flux is finite, but solutions go like r² ln r.
  bool weak_break = false;
  bool curved = false;
  double lowest_exponent = 1;
  double roughness = 0;
  double shorter_edge = 0;
  double scale = 0;  // The distance along the boundary to the nearest other singularity.
  double reach = 0;  // The length of its line source; 0 where there is no room for one.
  bool may_jump = true;
  bool mixed = false;  // Whether u is held on one side alone.
  // Starts of further families of exponents, for electrodes or for singular data.
  std::vector<double> extra_exponents;
  // If positive, data have detail at every scale down to this distance, and charges crowd in to it.
  double innermost = 0;
  // If positive, a Robin edge here acts as a held one at any greater distance than this.
  double layer = 0;
  bool mixed_beyond_layer = false;
  int order = 0;  // The highest exponent in use.

  // π over the interior angle.
  double alpha() const { return kPi / std::max(kPi - turn, 1e-3); }
  // Solutions are sums of r to these powers, for k from 1.
  double exponent(int k) const { return (k - (mixed ? 0.5 : 0)) * alpha(); }
  bool active() const { return order > 0; }
  Point tip() const { return place.point + reach * place.normal; }
  // A first guess for a solution with this many digits.
  void choose_order(double digits);
  // False if the order is already at its limit.
  bool raise_order(int steps);
  LineSource line_source() const;
  // That one, or if there is a layer, one for within it and one for beyond.
  std::vector<LineSource> line_sources() const;
  // Pairs of charges astride the bisector, from `outermost` inwards, and the logarithm of the ratio
  // of their distances. They converge like the poles of Gopal and Trefethen's lightning solver.
  std::vector<Point> cluster(double outermost) const;
  double cluster_step() const {
    return std::clamp(0.2 * (kPi + turn), 0.12, 0.8) / (layer > 0 ? 3 : 1);
  }
};

// Ordered by loop and then by arc length, and all still inactive.
std::vector<Singularity> find_singularities(const Domain& domain,
                                            std::span<const Survey::Break> breaks,
                                            const BoundaryCondition& condition = {},
                                            std::span<const Place> weak_breaks = {});

}  // namespace dtn
