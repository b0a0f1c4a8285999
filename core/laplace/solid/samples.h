// Boundary data on a solid from samples, by a polyharmonic spline in space: r³ and a linear part.
// Immutable.
#pragma once

#include "core/geometry/solid.h"

namespace dtn {

class SurfaceSpline {
 public:
  static constexpr int kMostSamples = 2048;

  // Throws for a point that is off the boundary or repeated, or if all are in one plane.
  SurfaceSpline(const Solid& solid, std::span<const Position> points);

  // From a row of values for each sample.
  Matrix coefficients(const Matrix& values) const { return product(inverse_, values); }
  Matrix at(std::span<const Position> points, const Matrix& coefficients) const;
  // For each case, the largest error of a value: from how the others predict each sample, and no
  // less than what the largest gap between them allows.
  Vector errors(const Matrix& coefficients) const;
  // The distance over which those errors vary.
  double spacing() const { return spacing_; }
  std::size_t bytes() const { return bytes_of(inverse_); }

 private:
  Matrix rows(std::span<const Position> points) const;

  Position middle_;
  double scale_;
  std::vector<Position> centers_;
  Matrix inverse_;
  double spacing_ = 0;
  double gap_factor_ = 1;
};

}  // namespace dtn
