#include "core/cells/pinches.h"

#include <algorithm>
#include <map>

namespace dtn {
namespace {

constexpr double kHarmlessContrast = 4;

// The most by which a cell conducts better than every path to it from the best one, within a star.
double contrast_in(const FittedMesh& mesh, const Vector& sizes, std::vector<int> star) {
  const auto adjoin = [&](int a, int b) {
    return std::ranges::count_if(mesh.corners(a), [&](int v) { return mesh.cells[b].has(v); }) ==
           mesh.dimension;
  };
  std::ranges::sort(star, std::greater(), [&](int cell) { return sizes[cell]; });
  double narrowest = sizes[star.front()];
  double contrast = 1;
  for (auto next = star.begin() + 1; next != star.end(); ++next) {
    const auto best = std::find_if(next, star.end(), [&](int cell) {
      return std::any_of(star.begin(), next, [&](int reached) { return adjoin(cell, reached); });
    });
    if (best == star.end()) break;
    std::rotate(next, best, best + 1);
    narrowest = std::min(narrowest, sizes[*next]);
    contrast = std::max(contrast, sizes[*next] / narrowest);
  }
  return contrast;
}

}  // namespace

std::vector<Pinch> find_pinches(const FittedMesh& mesh, const Vector& sizes) {
  std::vector<std::pair<double, double>> ranges(mesh.vertices.size(), {sizes.maxCoeff(), 0});
  for (int cell = 0; cell < mesh.size(); ++cell) {
    for (const int vertex : mesh.corners(cell)) {
      auto& [least, most] = ranges[vertex];
      least = std::min(least, sizes[cell]);
      most = std::max(most, sizes[cell]);
    }
  }
  std::map<int, std::vector<int>> stars;
  for (int cell = 0; cell < mesh.size(); ++cell) {
    for (const int vertex : mesh.corners(cell)) {
      if (ranges[vertex].second > kHarmlessContrast * ranges[vertex].first)
        stars[vertex].push_back(cell);
    }
  }
  std::vector<Pinch> pinches;
  for (const auto& [vertex, star] : stars) {
    const double contrast = contrast_in(mesh, sizes, star);
    if (contrast <= kHarmlessContrast) continue;
    for (const int cell : star) pinches.push_back({cell, std::sqrt(contrast / kHarmlessContrast)});
  }
  return pinches;
}

}  // namespace dtn
