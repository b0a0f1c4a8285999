// Smooths a traced outline, whose points are many and noisy, as along a staircase of pixels.
#pragma once

#include <string_view>

#include "core/geometry/curve.h"

namespace dtn {

struct FittedTrace {
  Curve curve;
  double distance = 0;  // From the furthest of the points.
};

// The smoothest spline that stays within about twice the points' own noise. Few or clean points are
// kept as they are. `label` names the curve in messages.
FittedTrace fit_trace(const Spline& trace, std::string_view label);

}  // namespace dtn
