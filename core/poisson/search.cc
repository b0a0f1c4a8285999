#include "core/poisson/search.h"

#include <algorithm>
#include <array>

#include "core/data/enclosure.h"

namespace dtn {
namespace {

// Along a curve the boxes never run out, so each cell between samples gets this many splits. That
// is enough to reach the finest scale, with some wrong turns.
constexpr int kSplitsPerCell = 64;

double width_of(const Frame& frame) { return 2 * std::max(frame.half_x, frame.half_y); }

class Search {
 public:
  Search(const Domain& domain, const Expression& source, const SearchLimits& limits)
      : domain_(domain), source_(source), limits_(limits) {}

  void cover(const Frame& frame) {
    if (suspicion(frame) == 0) return;
    if (width_of(frame) > limits_.spacing) {
      for (int k = 0; k < 4; ++k) cover(frame.quarter(k));
      return;
    }
    splits_left_ = kSplitsPerCell;
    descend(frame);
  }

  std::vector<Sighting> sightings() && { return std::move(sightings_); }

 private:
  // The source's roughness there, or 0 if that cannot matter.
  double suspicion(const Frame& frame) const {
    const Box box{domain_.to_user(frame.place({-1, -1})), domain_.to_user(frame.place({1, 1}))};
    const double rough = roughness(source_.program(), box);
    const bool matters = rough > limits_.height * std::max(1.0, limits_.reach / width_of(frame)) &&
                         domain_.nearest(frame.center).height < width_of(frame) / std::sqrt(2);
    return matters ? rough : 0;
  }

  // Depth first, and the roughest quarter first.
  void descend(const Frame& frame) {
    const double finest = std::max(1e-12 * domain_.diameter(), 10 * domain_.resolution());
    if (splits_left_ == 0 || width_of(frame) < finest) return;
    --splits_left_;
    std::array<std::pair<double, int>, 4> quarters;
    for (int k = 0; k < 4; ++k) {
      sight(frame.quarter(k));
      quarters[k] = {suspicion(frame.quarter(k)), k};
    }
    std::ranges::sort(quarters, std::greater());
    for (const auto& [rough, k] : quarters) {
      if (rough > 0) descend(frame.quarter(k));
    }
  }

  void sight(const Frame& frame) {
    if (domain_.nearest(frame.center).height >= -domain_.resolution()) return;
    const double value = source_(domain_.to_user(frame.center));
    if (std::abs(value) <= kLargestValue)
      sightings_.push_back({.point = frame.center, .width = width_of(frame), .value = value});
  }

  const Domain& domain_;
  const Expression& source_;
  SearchLimits limits_;
  int splits_left_ = 0;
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
