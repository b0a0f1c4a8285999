#include "core/imaging/merit.h"

namespace dtn {

double radius_of(const Pixels& pixels, Index count) {
  const double measure = static_cast<double>(count) * pixels.measure();
  return pixels.dimension == 2 ? std::sqrt(measure / kPi) : std::cbrt(0.75 * measure / kPi);
}

Merit merit_of(const Vector& image, const Canvas& canvas, const Pixels& pixels,
               const Position& middle, const Position& target) {
  const auto in_body = (canvas.mask().array() == 1).eval();
  const Eigen::ArrayXd values = in_body.select(image, 0);
  const auto points = Eigen::Matrix3Xd::Map(canvas.points().front().data(), 3, values.size());
  // The pixels above a quarter of the peak are compared with the disk of their own area.
  const auto bright = (values > values.maxCoeff() / 4).eval();
  const auto size = static_cast<double>(bright.count());
  const Position center = points.lazyProduct(bright.cast<double>().matrix()) / size;
  const auto in_disk = ((points.colwise() - center).colwise().norm().transpose().array() <
                        radius_of(pixels, bright.count()))
                           .eval();
  const double body = radius_of(pixels, in_body.count());
  return {.amplitude_response = values.sum(),
          .position_error = ((target - middle).norm() - (center - middle).norm()) / body,
          .resolution = radius_of(pixels, bright.count()) / body,
          .shape_deformation = static_cast<double>((bright && !in_disk).count()) / size,
          .ringing = -in_disk.select(0, values.min(0)).sum() / in_disk.select(values, 0).sum()};
}

}  // namespace dtn
