#include "formats/images/organs.h"

#include <algorithm>
#include <map>

namespace dtn::formats {
namespace {

constexpr std::size_t kMostOrganRegions = 128;
constexpr int kUnderlap = 4;  // In pixels.
static_assert(2 * kUnderlap < kMargin);

int commonest_along(const Regions& regions, const Contour& outline) {
  std::map<int, int> counts;
  for (const Crack& crack : outline) ++counts[regions.list[regions.number_at(crack.inside)].value];
  counts.erase(kOutside);
  if (counts.empty()) return kOutside;
  return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })
      ->first;
}

// Whether, of the regions in sight within `reach` of the pixel, this one is the nearest.
bool is_nearest(const Regions& regions, int number, const std::vector<bool>& hidden,
                const Pixel& pixel, int reach) {
  int own = reach * reach + 1;
  int other = own;
  for (int row = -reach; row <= reach; ++row) {
    for (int col = -reach; col <= reach; ++col) {
      const int there = regions.number_at(pixel + Pixel(row, col));
      int& nearest = there == number ? own : other;
      if (!hidden[there]) nearest = std::min(nearest, row * row + col * col);
    }
  }
  return own < other;
}

// Its edge goes on between it and its neighbours in sight, and so crosses the hiding curve
// squarely.
Contour extended(const Regions& regions, int number, const Contour& outline,
                 const std::vector<bool>& hidden, int reach) {
  Patch patch(regions, number, reach + 1);
  Grid<bool> near = Grid<bool>::Zero(patch.marks.rows(), patch.marks.cols());
  for (const auto& [inside, outside] : outline) {
    const Pixel corner = (inside - patch.corner).array() - reach;
    if (hidden[regions.number_at(outside)])
      near.block(corner[0], corner[1], 2 * reach + 1, 2 * reach + 1) = true;
  }
  for (Eigen::Index k = 0; k < near.size(); ++k) {
    if (!near(k)) continue;
    const Pixel pixel = patch.corner + Pixel(k / near.cols(), k % near.cols());
    if (hidden[regions.number_at(pixel)])
      patch.marks(k) = is_nearest(regions, number, hidden, pixel, reach);
  }
  return std::ranges::max(contours_of(patch), {}, area_within);
}

// It must not close around a region that is to stay in sight.
Contour underlapping(const Regions& regions, int number, const Contour& outline,
                     const std::vector<bool>& hidden) {
  for (int reach = kUnderlap; reach > 0; reach /= 2) {
    Contour wider = extended(regions, number, outline, hidden, reach);
    const auto is_swallowed = [&](const Region& other) {
      return !hidden[regions.number_at(other.first)] && encloses(wider, other.first) &&
             !encloses(outline, other.first);
    };
    if (std::ranges::none_of(regions.list, is_swallowed)) return wider;
  }
  return outline;
}

}  // namespace

Painting paint(const Tracing& materials, const Contour& body) {
  const Regions& regions = materials.regions();
  std::vector<int> pieces = materials.pieces();
  std::erase_if(pieces, [&](int k) { return !encloses(body, regions.list[k].first); });
  if (pieces.size() > kMostOrganRegions) {
    throw Failure(
        R"({} has {} regions, which is too many for inclusions; drop the small ones with )"
        R"("min_pixels", or give the conductivity as "pixels")",
        materials.path(), pieces.size());
  }
  if (pieces.empty()) throw Failure("{} has only specks within its body", materials.path());
  std::vector<Organ> all;
  all.reserve(pieces.size());
  for (const int number : pieces)
    all.push_back({regions.list[number].value, contours_of(Patch(regions, number)).front()});
  std::ranges::sort(all, {}, [&](const Organ& one) {
    return std::pair(-area_within(one.outline), regions.number_at(one.outline.front().inside));
  });

  Painting painting{.background = commonest_along(regions, body)};
  if (painting.background == kOutside) painting.background = all.front().material;
  std::vector<bool> hidden;
  hidden.reserve(regions.list.size());
  for (const Region& region : regions.list) hidden.push_back(region.value == kOutside);
  for (Organ& organ : all) {
    const Pixel pixel = organ.outline.front().inside;
    int beneath = painting.background;
    for (const Organ& earlier : painting.organs)
      beneath = encloses(earlier.outline, pixel) ? earlier.material : beneath;
    if (organ.material == beneath) continue;
    hidden[regions.number_at(pixel)] = true;
    painting.organs.push_back(std::move(organ));
  }
  for (Organ& organ : painting.organs) {
    const int number = regions.number_at(organ.outline.front().inside);
    hidden[number] = false;
    organ.outline = underlapping(regions, number, organ.outline, hidden);
  }
  return painting;
}

}  // namespace dtn::formats
