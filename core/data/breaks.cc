#include "core/data/breaks.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr double kScanPoints = 8192;

// The stretches between corners; or the whole loop, with an overlap so that its start is seen.
std::vector<std::pair<double, double>> smooth_stretches(const Loop& loop) {
  std::vector<const Joint*> corners;
  for (const Joint& joint : loop.joints()) {
    if (joint.kind == Joint::Kind::kCorner) corners.push_back(&joint);
  }
  if (corners.empty()) return {{-0.01 * loop.length(), 1.003 * loop.length()}};
  std::vector<std::pair<double, double>> stretches;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const bool last = i + 1 == corners.size();
    const Joint& from = *corners[i];
    const Joint& to = *corners[last ? 0 : i + 1];
    // Lopsided, or a jump at an edge's middle would lie on a sample, where rounding can lose it.
    stretches.emplace_back(from.place.s + kCornerBlindSpot * from.shorter_edge,
                           to.place.s + (last ? loop.length() : 0) -
                               std::numbers::sqrt2 * kCornerBlindSpot * to.shorter_edge);
  }
  return stretches;
}

// Zooms in on the largest second difference. As the step shrinks that stays put at a jump, falls
// like the step at a kink, and sinks into the noise like its square where the data are smooth.
std::optional<double> zoom(const auto& value_at, double center, double step, double noise,
                           const Domain& domain) {
  while (step > kEpsilon * domain.perimeter()) {
    step /= 2;
    std::array<double, 5> values{};
    for (int k = 0; k < 5; ++k) values[k] = value_at(center + (k - 2) * step);
    std::array<double, 3> bends{};
    for (int k = 0; k < 3; ++k) bends[k] = std::abs(values[k] - 2 * values[k + 1] + values[k + 2]);
    const auto* sharpest = std::ranges::max_element(bends);
    if (*sharpest < noise) break;
    center += static_cast<double>(sharpest - &bends[1]) * step;
  }
  const double smooth_limit = std::max(1e-10 * domain.diameter(), 1e3 * domain.resolution());
  return step < smooth_limit ? std::optional(center) : std::nullopt;
}

// Looks closer at each peak of the second differences, and wherever they are far above their usual
// size, since two breaks close together make only one peak.
void scan(const Domain& domain, const Expression& expression, const Loop& loop, double begin,
          double end, std::vector<Place>& breaks) {
  const auto value_at = [&](double s) { return expression(domain.to_user(loop.at(s).point)); };
  const int steps = 16 + static_cast<int>(kScanPoints * (end - begin) / domain.perimeter());
  const double step = (end - begin) / steps;
  std::vector<Point> points(steps + 1);
  for (int k = 0; k <= steps; ++k) points[k] = loop.at(begin + k * step).point;
  const Vector values = tabulate({&expression, 1}, domain, points);
  const double typical_slope = values.cwiseAbs().maxCoeff() / domain.diameter();
  std::vector<double> bends(steps + 1, 0.0);
  for (int k = 1; k < steps; ++k)
    bends[k] = std::abs(values[k - 1] - 2 * values[k] + values[k + 1]);
  std::vector<double> ranked = bends;
  std::ranges::nth_element(ranked, ranked.begin() + steps / 2);
  double last = -kInfinity;
  for (int k = 1; k < steps; ++k) {
    const double slope = typical_slope + std::abs(values[k + 1] - values[k - 1]) / step;
    const double noise = 4 * slope * domain.resolution();
    const bool peak = bends[k] >= bends[k - 1] && bends[k] > bends[k + 1];
    if (bends[k] <= noise || (!peak && bends[k] < 1e3 * ranked[steps / 2])) continue;
    const std::optional<double> s = zoom(value_at, begin + k * step, step, noise, domain);
    if (s && std::abs(*s - last) > 1e-6 * step) breaks.push_back(loop.at(last = *s));
  }
}

}  // namespace

std::vector<Place> find_breaks(const Domain& domain, const Expression& expression) {
  std::vector<Place> breaks;
  for (const Loop& loop : domain.loops()) {
    for (const auto& [begin, end] : smooth_stretches(loop))
      scan(domain, expression, loop, begin, end, breaks);
  }
  return breaks;
}

}  // namespace dtn
