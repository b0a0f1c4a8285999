#include "core/eit/boundary/proxies.h"

#include <algorithm>

#include "core/geometry/locate.h"
#include "core/numerics/complex.h"
#include "core/numerics/skeleton.h"

namespace dtn {
namespace {

// Of a charge's potential on the boundary. Voltages then err by about a fifth of it.
constexpr double kProxyAccuracy = 1e-8;
// The shortest wave that n samples to a depth can follow decays across it by exp(-π n).
constexpr double kSamplesPerDepth = 5.9;
constexpr double kDepthsPerOctave = 3;
// Proxies cost about as much to prepare as so many charges, so there are at most two samples for
// each charge, within these limits.
constexpr Index kSamplesAlwaysWorthwhile = 250;
constexpr Index kMostSamples = 1200;

// Of each loop in turn.
std::vector<Place> even_places(const Domain& domain, double spacing) {
  std::vector<Place> places;
  for (const Loop& loop : domain.loops()) {
    const double count = std::ceil(std::max(loop.length() / spacing, 4 * kSamplesPerDepth));
    for (int i = 0; i < count; ++i) places.push_back(loop.at(loop.length() * (i + 0.5) / count));
  }
  return places;
}

// The outline of all that is so deep, and a little beyond its corners. By the maximum principle,
// what holds there holds in that whole region.
std::vector<Point> offset_curve(const Domain& domain, std::span<const Place> wall, double depth) {
  std::vector<Point> points;
  for (auto from = wall.begin(); from != wall.end(); ++from) {
    const auto own = std::ranges::equal_range(wall, from->loop, {}, &Place::loop);
    const Place& to = from + 1 == own.end() ? own.front() : from[1];
    // It fans out around a re-entrant corner.
    const double turn = angle(from->normal, to.normal);
    const double steps = 1 + std::round(std::max(0.0, -turn) * kSamplesPerDepth);
    for (int i = 0; i < steps; ++i) {
      const Point point = from->point + (to.point - from->point) * (i / steps) -
                          from->normal * std::polar(depth, turn * i / steps);
      if (domain.nearest(point).height < -0.8 * depth) points.push_back(point);
    }
  }
  return points;
}

}  // namespace

Matrix charge_rows(const Domain& domain, std::span<const Point> points, const Targets& targets) {
  const Sources sources{.scale = domain.diameter(), .charges = {points.begin(), points.end()}};
  return sources.rows(targets).rightCols(std::ssize(points)) * (1 / (2 * kPi));
}

std::optional<double> Proxies::depth_for(const Domain& domain, double clearance, Index charges) {
  const double steps = std::floor(kDepthsPerOctave * std::log2(clearance / domain.diameter()));
  const double depth = domain.diameter() * std::exp2(steps / kDepthsPerOctave);
  const Index most = std::clamp(2 * charges, kSamplesAlwaysWorthwhile, kMostSamples);
  const double samples =
      kSamplesPerDepth *
      (domain.perimeter() / depth + 2 * kPi * static_cast<double>(domain.loops().size() - 1));
  return samples <= static_cast<double>(most) ? std::optional(depth) : std::nullopt;
}

Proxies::Proxies(const Domain& domain, double depth) {
  const std::vector<Place> places = even_places(domain, depth / kSamplesPerDepth);
  const std::vector<Point> wall = points_of(places);
  const std::vector<Point> inner = offset_curve(domain, places, depth);
  const Matrix all = charge_rows(domain, inner, {.points = wall});
  const std::vector<Index> columns = Skeleton::of(all, kProxyAccuracy).kept;
  const std::vector<Index> rows = Skeleton::of(all(Eigen::all, columns).transpose(), 0).kept;
  for (const Index column : columns) points_.push_back(inner[column]);
  for (const Index row : rows) probes_.push_back(wall[row]);
  kernel_ = all(rows, columns);
  factors_ = LeastSquares::factorise(kernel_, Vector::Zero(kernel_.cols()));
}

Matrix Proxies::probe_charges(Matrix potentials) const {
  return solve_real_with_adjoint(kernel_.transpose(), std::move(potentials), {}).first;
}

}  // namespace dtn
