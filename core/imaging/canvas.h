// Where an image is wanted: at pixels or voxels, or at given points. Immutable, and so safe to
// share between threads.
#pragma once

#include <optional>

#include "core/geometry/pixels.h"
#include "core/numerics/matrix.h"

namespace dtn {

// A smooth image is a sum of Gaussian bumps at the centres of these pixels, and of one more row of
// them beyond each edge.
inline Pixels bump_pixels(const Body& body) { return Pixels::suited(body, 24, 1800); }
inline constexpr double kBumpWidth = 0.9;  // In their spacing.

class Canvas {
 public:
  Canvas(const Body& body, const Pixels& pixels);
  // The points are local, and in the body.
  Canvas(const Body& body, std::vector<Position> points);

  // Empty for points.
  const std::optional<Pixels>& pixels() const { return pixels_; }
  std::span<const Position> points() const { return points_; }
  // 1 inside the body and NaN outside.
  const Vector& mask() const { return mask_; }
  Index bumps() const { return bumps_[0].cols() * bumps_[1].cols() * bumps_[2].cols(); }

  // These are unmasked. The image for the bumps' weights.
  Vector paint(const Vector& weights) const;
  // For pixels: the transpose of that, for each column; and its variance, for independent weights.
  Matrix gather(const MatrixView& images) const;
  Vector variances(const Vector& deviations) const;
  // Interpolates an image that has pixels of its own.
  Vector sample(const Pixels& own, const Eigen::Ref<const Vector>& image) const;

  std::size_t bytes() const {
    return bytes_of(bumps_[0]) + bytes_of(bumps_[1]) + bytes_of(bumps_[2]) + 4 * bytes_of(mask_);
  }

 private:
  // From the middle of each row, column and layer, or of each point, as a share of the box.
  void lay_bumps(const Body& body, const std::array<Vector, 3>& shares);

  std::optional<Pixels> pixels_;
  std::vector<Position> points_;
  Vector mask_;
  // The bumps along each axis, with a row for each point, or for each column, row or layer.
  std::array<Matrix, 3> bumps_;
};

}  // namespace dtn
