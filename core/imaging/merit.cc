#include "core/imaging/merit.h"

namespace dtn {

Merit merit_of(const Vector& image, const Canvas& canvas, double pitch, Point middle,
               Point target) {
  const auto in_body = (canvas.mask().array() == 1).eval();
  const Eigen::ArrayXd values = in_body.select(image, 0);
  const auto points = Eigen::ArrayXcd::Map(canvas.points().data(), values.size());
  const auto radius_of = [&](Index pixels) {
    return pitch * std::sqrt(static_cast<double>(pixels) / kPi);
  };
  // The pixels above a quarter of the peak are compared with the disk of their own area.
  const auto bright = (values > values.maxCoeff() / 4).eval();
  const auto size = static_cast<double>(bright.count());
  const Point center = bright.select(points, 0).sum() / size;
  const auto in_disk = ((points - center).abs2() < std::pow(radius_of(bright.count()), 2)).eval();
  const double body = radius_of(in_body.count());
  return {.amplitude_response = values.sum(),
          .position_error = (length(target - middle) - length(center - middle)) / body,
          .resolution = radius_of(bright.count()) / body,
          .shape_deformation = static_cast<double>((bright && !in_disk).count()) / size,
          .ringing = -in_disk.select(0, values.min(0)).sum() / in_disk.select(values, 0).sum()};
}

}  // namespace dtn
