#include "core/eit/boundary/ring.h"

#include <numbers>

namespace dtn {
namespace {

// Each mode of a function that is harmonic within this many radii is that much less than the last.
constexpr double kRingReach = 4;
constexpr Index kRingModes = 18;
constexpr Index kRingPoints = 2 * kRingModes + 1;

// Orthonormal on the ring: 1, and both parts of √2 zᵏ. A row for each point.
Matrix ring_modes(const Ring& ring, std::span<const Point> points) {
  Matrix modes = Matrix::Ones(std::ssize(points), kRingPoints);
  for (Index i = 0; i < modes.rows(); ++i) {
    const Point z = (points[i] - ring.center) / ring.radius;
    Point power = std::numbers::sqrt2;
    for (Index k = 1; k <= kRingModes; ++k) {
      power *= z;
      modes(i, 2 * k - 1) = power.real();
      modes(i, 2 * k) = power.imag();
    }
  }
  return modes;
}

}  // namespace

std::vector<Point> Ring::points() const {
  std::vector<Point> all(kRingPoints);
  for (int k = 0; k < kRingPoints; ++k)
    all[k] = center + std::polar(radius, 2 * kPi * k / kRingPoints);
  return all;
}

Matrix Ring::interpolation(std::span<const Point> inner) const {
  if (radius == 0) return Matrix::Constant(std::ssize(inner), kRingPoints, 1.0 / kRingPoints);
  return outer_product(ring_modes(*this, inner), ring_modes(*this, points())) / kRingPoints;
}

bool Ring::is_near(const std::array<Point, 2>& segment) const {
  const auto [from, to] = segment;
  return (from == to ? length(center - from) : distance_to_segment(center, from, to)) <
         kRingReach * radius;
}

}  // namespace dtn
