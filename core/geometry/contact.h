// Finds where loops cross or touch, on the true curves rather than on polylines.
#pragma once

#include <optional>

#include "core/geometry/loop.h"

namespace dtn {

// A point at which the loops come within `gap` of each other. Given one loop twice, a point at
// which it meets itself.
std::optional<Point> find_contact(const Loop& first, const Loop& second, double gap);

}  // namespace dtn
