// Where a straight segment crosses a loop.
#pragma once

#include <vector>

#include "core/geometry/loop.h"

namespace dtn {

struct Crossing {
  double along = 0;  // From 0 to 1 on the segment.
  double s = 0;      // On the loop.
};

// In no particular order.
std::vector<Crossing> find_crossings(const Loop& loop, Point from, Point to);

}  // namespace dtn
