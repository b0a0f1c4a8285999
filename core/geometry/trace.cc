#include "core/geometry/trace.h"

#include <algorithm>
#include <span>

#include "core/geometry/canonical.h"
#include "core/geometry/loop.h"

namespace dtn {
namespace {

constexpr std::size_t kMostToInterpolate = 200;
constexpr double kFinestWidth = 4;  // In the points' mean spacing.
constexpr int kSamplesPerPoint = 2;

// Evenly spaced along the closed polyline.
std::vector<Point> resampled(std::span<const Point> points, std::size_t count) {
  std::vector<double> marks{0};
  for (std::size_t i = 0; i < points.size(); ++i)
    marks.push_back(marks.back() + length(points[(i + 1) % points.size()] - points[i]));
  std::vector<Point> samples(count);
  for (std::size_t k = 0, i = 0; k < count; ++k) {
    const double s = marks.back() * static_cast<double>(k) / static_cast<double>(count);
    while (marks[i + 1] <= s) ++i;
    samples[k] = points[i] + (points[(i + 1) % points.size()] - points[i]) *
                                 ((s - marks[i]) / (marks[i + 1] - marks[i]));
  }
  return samples;
}

// The kernel is a Gaussian times (3 - t²) / 2, which keeps cubics, so that bends do not shrink.
Spline blurred(std::span<const Point> samples, double width) {
  const int count = static_cast<int>(samples.size());
  const int knots = static_cast<int>(count / width);
  Spline spline;
  for (int k = 0; k < knots; ++k) {
    const double center = static_cast<double>(count) * k / knots;
    Point sum = 0;
    double total = 0;
    for (int i = static_cast<int>(center - 6 * width); i < center + 6 * width; ++i) {
      const double squared = std::pow((i - center) / width, 2);
      const double weight = (3 - squared) * std::exp(-squared / 2);
      sum += weight * (samples[(i + count) % count] - samples[0]);
      total += weight;
    }
    spline.points.push_back(samples[0] + sum / total);
  }
  return spline;
}

// Ascending.
std::vector<double> distances(const Spline& spline, std::span<const Point> points) {
  const Loop loop(edges_of(spline, points[0]), 0);
  std::vector<double> result(points.size());
  std::ranges::transform(points, result.begin(), [&](Point point) {
    return std::abs(loop.height_above(point - points[0]));
  });
  std::ranges::sort(result);
  return result;
}

}  // namespace

FittedTrace fit_trace(const Spline& trace, std::string_view label) {
  if (trace.points.size() <= kMostToInterpolate) return {.curve = trace};
  const std::vector<Point> points = std::get<Spline>(canonical(trace, label)).points;
  if (points.size() <= kMostToInterpolate) return {.curve = trace};
  const std::vector<Point> samples = resampled(points, kSamplesPerPoint * points.size());
  const auto most = [](const std::vector<double>& sorted, std::size_t percent) {
    return sorted[sorted.size() * percent / 100];
  };

  // Clean points on a smooth curve miss its blurred polyline by far less than their spacing.
  const double finest = kFinestWidth * kSamplesPerPoint;
  const double noise = most(distances(blurred(samples, finest), points), 90);
  const double spacing = Loop(edges_of(blurred(samples, finest), points[0]), 0).length() /
                         static_cast<double>(points.size());
  if (noise < 0.02 * spacing) return {.curve = trace};

  // A true corner is rounded off, rather than left to keep the whole curve rough.
  for (double width = static_cast<double>(samples.size()) / 24;;
       width = std::max(finest, width / 1.25)) {
    Spline spline = blurred(samples, width);
    const std::vector<double> misses = distances(spline, points);
    if (most(misses, 97) <= 1.35 * noise || width == finest)
      return {std::move(spline), misses.back()};
  }
}

}  // namespace dtn
