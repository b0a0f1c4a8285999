#include "core/imaging/blob.h"

#include <algorithm>

namespace dtn {
namespace {

constexpr double kGap = 0.006;    // In diameters.
constexpr double kWeakest = 0.3;  // Relative to the strongest peak.
constexpr double kEdge = 0.55;    // Relative to a region's own peak.
constexpr double kFirstContrast = 0.8;

// The pixels around a peak that are above the edge's level. They are taken out of `left`, and so
// are the slopes that run down from them.
std::vector<Index> take_region(Vector& left, Index peak, Index side) {
  const Vector heights = left / left[peak];
  std::vector<Index> region;
  std::vector<Index> open{peak};
  left[peak] = 0;
  while (!open.empty()) {
    const Index at = open.back();
    open.pop_back();
    if (heights[at] >= kEdge) region.push_back(at);
    for (const Index next :
         {at % side > 0 ? at - 1 : at, (at + 1) % side > 0 ? at + 1 : at, at - side, at + side}) {
      if (next < 0 || next >= left.size() || left[next] == 0 || heights[next] <= 0) continue;
      if (heights[next] > heights[at] && std::min(heights[at], heights[next]) < kEdge) continue;
      left[next] = 0;
      open.push_back(next);
    }
  }
  return region;
}

// With the region's area, centre and elongation.
Blob ellipse_of(const std::vector<Index>& region, std::span<const Point> centers) {
  const auto count = static_cast<double>(region.size());
  const double pitch = length(centers[1] - centers[0]);
  Blob blob;
  for (const Index i : region) blob.center += centers[i] / count;
  Point stretch = 0;
  double spread = pitch * pitch;
  for (const Index i : region) {
    stretch += (centers[i] - blob.center) * (centers[i] - blob.center);
    spread += std::norm(centers[i] - blob.center);
  }
  blob.terms.head(5) << std::log(pitch * std::sqrt(count / kPi)), 0, 0, stretch.real() / spread / 2,
      stretch.imag() / spread / 2;
  return blob;
}

}  // namespace

Blob::Terms Blob::harmonics(Point direction) {
  Terms values;
  values[0] = 1;
  Point power = 1;
  for (Index k = 1; k <= kHarmonics; ++k) {
    power *= direction;
    values.segment<2>(2 * k - 1) << power.real(), power.imag();
  }
  return values;
}

std::vector<Point> Blob::outline(int count) const {
  std::vector<Point> points(count);
  for (int j = 0; j < count; ++j) {
    const Point direction = std::polar(1.0, 2 * kPi * j / count);
    points[j] = center + radius(direction) * direction;
  }
  return points;
}

Fourier Blob::curve(const Domain& domain) const {
  constexpr int kSamples = 64;
  constexpr int kModes = 2 * kHarmonics + 1;
  Fourier series{.cos = std::vector<Point>(kModes + 1), .sin = std::vector<Point>(kModes + 1)};
  for (int j = 0; const Point point : outline(kSamples)) {
    for (int k = 0; k <= kModes; ++k) {
      const Point wave = std::polar((k == 0 ? 1.0 : 2.0) / kSamples, 2 * kPi * j * k / kSamples);
      series.cos[k] += point * wave.real();
      series.sin[k] += point * wave.imag();
    }
    ++j;
  }
  series.cos[0] = domain.to_user(series.cos[0]);
  return series;
}

std::vector<Blob> find_blobs(const Canvas& canvas, const Vector& image) {
  const std::vector<Point> centers = to_points(canvas.points());
  const auto side = static_cast<int>(std::lround(std::sqrt(centers.size())));
  Vector left = canvas.mask().array().isNaN().select(0, image);
  const double strongest = left.cwiseAbs().maxCoeff();
  std::vector<Blob> blobs;
  for (Index peak = 0; left.cwiseAbs().maxCoeff(&peak) > kWeakest * strongest;) {
    blobs.push_back(ellipse_of(take_region(left, peak, side), centers));
    // A linear image shows -2 β.
    blobs.back().contrast =
        -std::copysign(std::clamp(std::abs(image[peak]) / 2, 0.05, kFirstContrast), image[peak]);
  }
  return blobs;
}

bool has_room(const Domain& domain, const Blob& blob, std::span<const Blob> others) {
  const double gap = kGap * domain.diameter();
  const auto clear_of = [&](const Blob& one, const std::vector<Point>& points) {
    return std::ranges::all_of(points, [&](Point point) {
      return (1 - 1 / one.level(point)) * length(point - one.center) > gap;
    });
  };
  const std::vector<Point> points = blob.outline(96);
  return std::ranges::all_of(points,
                             [&](Point point) { return domain.nearest(point).height < -gap; }) &&
         std::ranges::all_of(others, [&](const Blob& other) {
           return clear_of(other, points) && clear_of(blob, other.outline(96));
         });
}

}  // namespace dtn
