#include "core/laplace/influence.h"

#include <algorithm>

namespace dtn {
namespace {

// A re-entrant corner concentrates the field by (distance / ρ)^(1 - α) at a distance ρ from it.
struct Exposure {
  double corner_distance = kInfinity;
  double concentration = 1;  // Its limit, for a misfit on the far side of the domain.
  double unsampled = 1;      // Grows like 1 / ρ inside the blind spot, where a jump could hide.
};

Exposure exposure(const Collocation& collocation, double diameter, Point point) {
  const auto nearest =
      std::ranges::min_element(collocation.sharp_points, {},
                               [&](const SharpPoint& p) { return std::norm(p.point - point); });
  if (nearest == collocation.sharp_points.end()) return {};
  const double distance = std::max(length(nearest->point - point), 1e-40 * diameter);
  return {
      .corner_distance = distance,
      .concentration = nearest->alpha < 1 ? std::pow(diameter / distance, 1 - nearest->alpha) : 1,
      .unsampled = std::max(1.0, nearest->blind_spot / distance)};
}

}  // namespace

// A patch of length ℓ at distance d has harmonic measure about ℓ / πd, whose gradient is about
// ℓ / d². On the patch itself, a misfit of wavelength ℓ has slope about 2π / ℓ.
Influence::Influence(const Collocation& collocation, double diameter, const Targets& targets)
    : kernel_(targets.size(), collocation.patches.size()), derivative_(targets.derivative()) {
  using Eigen::ArrayXd;
  const Index count = targets.size();
  ArrayXd x(count);
  ArrayXd y(count);
  ArrayXd closeness(count);
  ArrayXd concentration(count);
  ArrayXd unsampled(count);
  for (Index i = 0; i < count; ++i) {
    const Point point = targets.points[i];
    const Exposure at = derivative_ ? exposure(collocation, diameter, point) : Exposure{};
    x[i] = point.real();
    y[i] = point.imag();
    closeness[i] = 1 / std::sqrt(at.corner_distance);
    concentration[i] = at.concentration;
    unsampled[i] = at.unsampled;
  }
  ArrayXd squared(count);
  ArrayXd root(count);
  for (Index column = 0; const Patch& patch : collocation.patches) {
    const double length = patch.length();
    const Point middle = patch.middle.point;
    const Exposure at = exposure(collocation, diameter, middle);
    squared = (x - middle.real()).square() + (y - middle.imag()).square() + length * length / 4;
    // The exponent is at most 1/2. Single precision is ample for it, and much faster.
    root = (squared / (diameter * diameter)).cast<float>().rsqrt().rsqrt().cast<double>() *
           std::sqrt(diameter);
    const auto spread =
        (root / std::sqrt(at.corner_distance)).min(at.concentration).max(1) * length;
    if (derivative_) {
      kernel_.col(column++) = spread * patch.slope_factor * unsampled *
                              (root * closeness).min(concentration).max(1) / squared;
    } else {
      kernel_.col(column++) = (spread / (kPi * root.square())).min(1);
    }
  }
}

Matrix Influence::errors(const MatrixView& misfit) const {
  Matrix result = product(kernel_, misfit);
  if (!derivative_) {
    // The maximum principle.
    const Vector largest = column_sizes(misfit);
    for (Index j = 0; j < result.cols(); ++j) result.col(j) = result.col(j).cwiseMin(largest[j]);
  }
  result *= kPeakAllowance;
  return result;
}

Vector concentrations(const Collocation& collocation, double diameter, const Targets& targets) {
  Vector result = Vector::Ones(targets.size());
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i) {
    result[i] = exposure(collocation, diameter, targets.points[i]).concentration;
  }
  return result;
}

bool derivative_promised(const Collocation& collocation, Point point) {
  return std::ranges::none_of(collocation.sharp_points, [&](const SharpPoint& sharp) {
    return std::norm(sharp.point - point) < sharp.margin * sharp.margin;
  });
}

}  // namespace dtn
