// Bounds what an expression can do between the points at which it is sampled, by interval
// arithmetic.
//
// A range alone would shrink only as fast as its box. So each step of the program also carries its
// roughness: how far it may be from a function that is smooth on the scale of the box. That is zero
// where no branch switches and no function's argument varies much, and samples then tell the rest.
#pragma once

#include "core/data/program.h"

namespace dtn {

// The program's roughness on a box in the user's coordinates. It may be infinite.
//
// For a curve in the box, `steps` are the program's values at Chebyshev points along it. They
// narrow the ranges of smooth steps, where intervals overlook a cancellation as in x² + y² - 1.
double roughness(const Program& program, const Bounds& box, const Matrix& steps = {});

struct Interval {
  double low = 0;
  double high = 0;
  bool defined = true;  // If not, it or an earlier step may be NaN, which the bounds ignore.
};

// Bounds the value of each step on the box.
std::vector<Interval> step_ranges(const Program& program, const Bounds& box);

}  // namespace dtn
