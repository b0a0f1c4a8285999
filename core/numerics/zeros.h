// The zero of a function of one variable.
#pragma once

#include <cmath>
#include <limits>

namespace dtn {

// By the Illinois method. The values at the ends must differ in sign, and the ends be about 1 in
// size, or less.
double zero_between(double a, double at_a, double b, double at_b, const auto& function) {
  for (int k = 0; k < 60 && at_b != 0; ++k) {
    const double step = at_b * (a - b) / (at_b - at_a);
    if (std::isnan(step)) break;
    const double value = function(b + step);
    if ((value > 0) == (at_b > 0)) {
      at_a /= 2;
    } else {
      a = b;
      at_a = at_b;
    }
    b += step;
    at_b = value;
    if (std::abs(step) < 4 * std::numeric_limits<double>::epsilon()) break;
  }
  return b;
}

}  // namespace dtn
