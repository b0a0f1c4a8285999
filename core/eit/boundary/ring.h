// Points on a circle, whose values give a harmonic function anywhere within it.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct Ring {
  Point center;
  double radius = 0;

  std::vector<Point> points() const;
  // From the values there to those at these points, to about twelve digits.
  Matrix interpolation(std::span<const Point> inner) const;
  // Whether that fails for a function that is singular on this segment.
  bool is_near(const std::array<Point, 2>& segment) const;
};

}  // namespace dtn
