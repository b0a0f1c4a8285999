// The simplest curves along the edges of a region of pixels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/geometry/trace.h"

namespace dtn {

struct PixelTrace {
  // About a pixel apart.
  Spline points;
  // How far each is from the true curve at most, unless their own raggedness shows it to be more.
  double tolerance = 0;
  std::string label;  // For messages.
};

// Each result is a polygon if a few sharp corners explain its points, and otherwise a spline whose
// knots are only as close as its bends need. Both are least-squares fits, and so keep the area. No
// curve is left to meet itself or another.
std::vector<FittedTrace> fit_apart(std::span<const PixelTrace> traces);

}  // namespace dtn
