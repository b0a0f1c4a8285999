// Where an image is wanted: at pixels over the bounding square, row by row from the top, or at
// given points. Immutable, and so safe to share between threads.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

// A smooth image is a sum of Gaussian bumps on a square lattice.
inline constexpr Index kBumps = 26;        // To a side. One row of them lies beyond each edge.
inline constexpr double kBumpWidth = 0.9;  // In their spacing.

class Canvas {
 public:
  Canvas(const Domain& domain, int pixels);
  // The points are local, and in the domain.
  Canvas(const Domain& domain, std::vector<Point> points);

  int pixels() const { return pixels_; }  // 0 for points.
  std::span<const Point> points() const { return points_; }
  // 1 inside the domain and NaN outside.
  const Vector& mask() const { return mask_; }

  // These are unmasked. The image for the bumps' weights.
  Vector paint(const Vector& weights) const;
  // For pixels: the transpose of that, for each column; and its variance, for independent weights.
  Matrix gather(const MatrixView& images) const;
  Vector variances(const Vector& deviations) const;
  // Interpolates an image that has pixels of its own.
  Vector sample(const Eigen::Ref<const Vector>& image) const;

  std::size_t bytes() const { return bytes_of(across_) + bytes_of(down_) + 3 * bytes_of(places_); }

 private:
  int pixels_ = 0;
  std::vector<Point> points_;
  Matrix places_;  // A column for each point: how far across and down the square it is.
  // The bumps along each axis, with a row for each point, or for each column or row of pixels.
  Matrix across_;
  Matrix down_;
  Vector mask_;
};

}  // namespace dtn
