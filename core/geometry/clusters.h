// A k-d tree of points in the plane.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct Cluster {
  Box box;
  std::vector<int> children;
  std::vector<Index> members;  // Ascending, and only in a leaf.
  int height = 0;              // 0 for a leaf.
};

// In the order of their heights, and so with the root last. Cuts pass through gaps if they can.
std::vector<Cluster> cluster(std::span<const Point> points, Index leaf_size);

// Groups of up to `size`: that tree's leaves if they must be compact, and otherwise mere runs.
std::vector<Cluster> groups_of(std::span<const Point> points, Index size, bool compact);

Box box_around(std::span<const Point> points);

}  // namespace dtn
