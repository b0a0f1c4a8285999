// Clips a grid to a body of the plane and to its inclusions, which may cross in any way.
#pragma once

#include "core/cells/grid.h"

namespace dtn {

struct BoundarySide {
  int cell = 0;
  std::array<int, 2> corners{};  // Among the cell's, in the order of travel.
  int loop = 0;
  double begin = 0;
  double end = 0;  // May pass the loop's length.

  int opposite() const { return 3 - corners[0] - corners[1]; }
};

struct Clipping {
  const Domain& domain;
  // For each of the domain's loops, further arc lengths that need a vertex.
  std::vector<std::vector<double>> stops;
  std::span<const Loop> inclusions;
  // From a bit for each inclusion that a cell is in to the one that shows there, or -1.
  std::function<int(std::uint64_t)> uppermost;
};

struct ClippedGrid {
  FittedMesh mesh;
  std::vector<BoundarySide> boundary;
};

ClippedGrid clip(const Simplices& grid, const Clipping& clipping);

}  // namespace dtn
