#include "core/poisson/search.h"

#include <algorithm>
#include <array>

#include "core/data/enclosure.h"

namespace dtn {
namespace {

// Along a curve the boxes never run out, so each cell between samples gets this many splits. That
// is enough to reach the finest scale, with some wrong turns. A turn that ends this far below the
// cell's size was not wrong, and is the last.
constexpr int kSplitsPerCell = 64;
constexpr double kDeepEnough = 1e-4;

double width_of(const Frame& frame) { return 2 * std::max(frame.half_x, frame.half_y); }

class Search {
 public:
  Search(const Domain& domain, const Expression& source, const SearchLimits& limits)
      : domain_(domain),
        source_(source),
        limits_(limits),
        finest_(std::max(1e-12 * domain.diameter(), 10 * domain.resolution())) {}

  void cover(const Frame& frame) {
    if (suspicion(frame) == 0 || domain_.nearest(frame.center).height > width_of(frame)) return;
    if (width_of(frame) > limits_.spacing) {
      for (int k = 0; k < 4; ++k) cover(frame.quarter(k));
      return;
    }
    splits_left_ = kSplitsPerCell;
    clear_of_boundary_ = -domain_.nearest(frame.center).height > width_of(frame);
    descend(frame);
  }

  std::vector<Sighting> sightings() && { return std::move(sightings_); }

 private:
  // The source's roughness there, or 0 if that cannot matter.
  double suspicion(const Frame& frame) const {
    // Within the domain's open bounds, so that abs(x) is smooth where x = 0 is an edge.
    const Point least = domain_.bounds().low + Point(finest_, finest_);
    const Point most = domain_.bounds().high - Point(finest_, finest_);
    const auto corner = [&](Point own) {
      const Point point = frame.place(own);
      return domain_.to_user({std::clamp(point.real(), least.real(), most.real()),
                              std::clamp(point.imag(), least.imag(), most.imag())});
    };
    const double rough =
        roughness(source_.program(), to_bounds({corner({-1, -1}), corner({1, 1})}));
    return rough > limits_.height * std::max(1.0, limits_.reach / width_of(frame)) ? rough : 0;
  }

  // Depth first, and the roughest quarter first.
  void descend(const Frame& frame) {
    if (width_of(frame) < finest_ || height(frame.center) > width_of(frame) / std::numbers::sqrt2)
      return;
    --splits_left_;
    sight_new_corners(frame);
    std::array<std::pair<double, int>, 4> quarters;
    for (int k = 0; k < 4; ++k) quarters[k] = {suspicion(frame.quarter(k)), k};
    std::ranges::sort(quarters, std::greater());
    for (const auto& [rough, k] : quarters) {
      if (rough > 0 && splits_left_ > 0) descend(frame.quarter(k));
    }
    if (width_of(frame) < kDeepEnough * limits_.spacing) splits_left_ = 0;
  }

  // Corners, unlike centres, cannot all lie on one side of a line that crosses their box.
  void sight_new_corners(const Frame& frame) {
    for (const Point own : {Point(0, 0), Point(1, 0), Point(0, 1), Point(-1, 0), Point(0, -1)}) {
      const Point point = frame.place(own);
      if (height(point) >= -domain_.resolution()) continue;
      const double value = source_(domain_.to_user(point));
      if (std::abs(value) <= kLargestValue)
        sightings_.push_back({.point = point, .width = width_of(frame) / 2, .value = value});
    }
  }

  double height(Point point) const {
    return clear_of_boundary_ ? -kInfinity : domain_.nearest(point).height;
  }

  const Domain& domain_;
  const Expression& source_;
  SearchLimits limits_;
  double finest_;
  // Of the cell in hand.
  int splits_left_ = 0;
  bool clear_of_boundary_ = false;

  std::vector<Sighting> sightings_;
};

}  // namespace

std::vector<Sighting> search_source(const Domain& domain, const Expression& source,
                                    const Frame& frame, const SearchLimits& limits) {
  Search search(domain, source, limits);
  search.cover(frame);
  return std::move(search).sightings();
}

}  // namespace dtn
