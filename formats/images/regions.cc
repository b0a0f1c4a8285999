#include "formats/images/regions.h"

#include <algorithm>
#include <array>
#include <queue>

#include "formats/failure.h"

namespace dtn::formats {
namespace {

constexpr std::size_t kMostRegions = 200'000;
constexpr int kUnnumbered = -1;

// Spreads from the queued pixels to each neighbour that `enters` accepts.
template <typename Enters>
void flood(const Grid<int>& grid, std::queue<Pixel> queue, const Enters& enters) {
  for (; !queue.empty(); queue.pop()) {
    const Pixel from = queue.front();
    for (const Pixel& step : {Pixel(0, 1), Pixel(1, 0), Pixel(0, -1), Pixel(-1, 0)}) {
      const Pixel to = from + step;
      if (to.minCoeff() >= 0 && to[0] < grid.rows() && to[1] < grid.cols() && enters(from, to))
        queue.push(to);
    }
  }
}

void find_regions(const Grid<int>& values, const std::string& path, Regions& found) {
  found.list.clear();
  found.numbers.setConstant(values.rows(), values.cols(), kUnnumbered);
  for (Eigen::Index k = 0; k < values.size(); ++k) {
    if (found.numbers(k) != kUnnumbered) continue;
    if (found.list.size() == kMostRegions)
      throw Failure("{} has over {} separate regions, as noise has", path, kMostRegions);
    const Pixel first(k / values.cols(), k % values.cols());
    const int number = found.numbers(k) = static_cast<int>(found.list.size());
    Region& region = found.list.emplace_back(Region{values(k), 1, first, first, first});
    flood(values, std::queue<Pixel>({first}), [&](const Pixel& /*from*/, const Pixel& to) {
      if (found.number_at(to) != kUnnumbered || values(to[0], to[1]) != region.value) return false;
      found.numbers(to[0], to[1]) = number;
      ++region.area;
      region.low = region.low.cwiseMin(to);
      region.high = region.high.cwiseMax(to);
      return true;
    });
  }
}

// Keeps the patch on one side. Where two of its pixels share only a corner, it turns away.
Contour follow(const Patch& patch, const Pixel& start) {
  const Pixel up(-1, 0);
  Contour contour;
  Pixel at = start;
  Pixel out = up;
  do {
    contour.push_back({at, at + out});
    const Pixel ahead(out[1], -out[0]);
    if (!patch.has(at + ahead)) {
      out = ahead;
    } else if (patch.has(at + ahead + out)) {
      at += ahead + out;
      out = -ahead;
    } else {
      at += ahead;
    }
  } while (at != start || out != up);
  return contour;
}

}  // namespace

Regions::Regions(Grid<int> values, int least_area, const std::string& path) {
  find_regions(values, path, *this);
  // The margin is region 0, and is no speck however few its pixels.
  const auto is_speck = [&](int number) { return number > 0 && list[number].area < least_area; };
  Grid<bool> open = numbers.unaryExpr(is_speck);
  if (!open.any()) return;
  std::queue<Pixel> shore;
  for (int row = 1; row + 1 < open.rows(); ++row) {
    for (int col = 1; col + 1 < open.cols(); ++col) {
      if (!open(row, col) && open.block<3, 3>(row - 1, col - 1).any()) shore.emplace(row, col);
    }
  }
  flood(values, std::move(shore), [&](const Pixel& from, const Pixel& to) {
    if (!std::exchange(open(to[0], to[1]), false)) return false;
    values(to[0], to[1]) = values(from[0], from[1]);
    return true;
  });
  find_regions(values, path, *this);
}

Patch::Patch(const Regions& regions, int number, int room)
    : corner(regions.list[number].low.array() - room) {
  const Pixel size = (regions.list[number].high - corner).array() + room + 1;
  marks = regions.numbers.block(corner[0], corner[1], size[0], size[1]) == number;
}

std::vector<Contour> contours_of(const Patch& patch) {
  const Eigen::Index rows = patch.marks.rows() - 1;
  Grid<bool> unseen_tops = patch.marks.bottomRows(rows) && !patch.marks.topRows(rows);
  const Pixel corner = patch.corner + Pixel(1, 0);
  std::vector<Contour> contours;
  for (Eigen::Index k = 0; k < unseen_tops.size(); ++k) {
    if (!unseen_tops(k)) continue;
    const Pixel start = corner + Pixel(k / unseen_tops.cols(), k % unseen_tops.cols());
    for (const auto& [inside, outside] : contours.emplace_back(follow(patch, start))) {
      if (outside[0] < inside[0]) unseen_tops(inside[0] - corner[0], inside[1] - corner[1]) = false;
    }
  }
  return contours;
}

int area_within(const Contour& outline) {
  int area = 0;
  for (const auto& [inside, outside] : outline)
    area += (outside[1] - inside[1]) * std::max(inside[1], outside[1]);
  return area;
}

bool encloses(const Contour& contour, const Pixel& pixel) {
  const auto is_to_the_right = [&](const Crack& crack) {
    return crack.inside[0] == pixel[0] && crack.outside[0] == pixel[0] &&
           std::min(crack.inside[1], crack.outside[1]) >= pixel[1];
  };
  return std::ranges::count_if(contour, is_to_the_right) % 2 == 1;
}

}  // namespace dtn::formats
