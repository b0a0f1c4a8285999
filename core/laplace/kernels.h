// The inner loops. Each is compiled for several instruction sets and picks one at run time.
#pragma once

#include <span>

#include "core/geometry/point.h"

namespace dtn::kernels {

// out[i] = -ln(|points[i] - source| / scale)
void potential(std::span<const Point> points, Point source, double scale, double* out);

// The derivative of that along directions[i].
void potential_slope(std::span<const Point> points, const Point* directions, Point source,
                     double* out);

// The principal logarithm of complex numbers, and exp(z) - 1. `out` may not alias the input.
void complex_log(std::span<const Point> values, Point* out);
void complex_expm1(std::span<const Point> values, Point* out);

}  // namespace dtn::kernels
