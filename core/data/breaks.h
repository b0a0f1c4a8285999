// Finds where an expression jumps or has a kink between corners, so that training can treat those
// places as it treats corners.
#pragma once

#include <vector>

#include "core/data/expression.h"
#include "core/geometry/domain.h"

namespace dtn {

// Data are never sampled nearer to a corner than this share of its shorter edge. So a jump written
// as "x < 1e-6" counts as a jump at the vertex, as its author meant.
inline constexpr double kCornerBlindSpot = 3e-6;

// May list a place twice.
std::vector<Place> find_breaks(const Domain& domain, const Expression& expression);

}  // namespace dtn
