#include "core/laplace/kernels.h"

#include "core/numerics/simd.h"

namespace dtn::kernels {
namespace {

// The standard lets complex numbers be read as pairs of doubles, which vectorise better.
const double* pairs(const Point* points) { return reinterpret_cast<const double*>(points); }
double* pairs(Point* points) { return reinterpret_cast<double*>(points); }

}  // namespace

DTN_KERNEL void potential(std::span<const Point> points, Point source, double scale, double* out) {
  const double* z = pairs(points.data());
  const double x = source.real();
  const double y = source.imag();
  const double inverse_area = 1 / (scale * scale);
  const std::size_t count = points.size();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double dx = z[2 * i] - x;
    const double dy = z[2 * i + 1] - y;
    out[i] = -0.5 * std::log((dx * dx + dy * dy) * inverse_area);
  }
}

DTN_KERNEL void potential_slope(std::span<const Point> points, const Point* directions,
                                Point source, double* out) {
  const double* z = pairs(points.data());
  const double* n = pairs(directions);
  const double x = source.real();
  const double y = source.imag();
  const std::size_t count = points.size();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double dx = z[2 * i] - x;
    const double dy = z[2 * i + 1] - y;
    out[i] = -(dx * n[2 * i] + dy * n[2 * i + 1]) / (dx * dx + dy * dy);
  }
}

DTN_KERNEL void complex_log(std::span<const Point> values, Point* out) {
  const double* z = pairs(values.data());
  double* w = pairs(out);
  const std::size_t count = values.size();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    w[2 * i] = 0.5 * std::log(z[2 * i] * z[2 * i] + z[2 * i + 1] * z[2 * i + 1]);
    w[2 * i + 1] = std::atan2(z[2 * i + 1], z[2 * i]);
  }
}

DTN_KERNEL void complex_expm1(std::span<const Point> values, Point* out) {
  const double* z = pairs(values.data());
  double* w = pairs(out);
  const std::size_t count = values.size();
  // Two loops, because GCC fuses a sine and a cosine into one call that it cannot vectorise.
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    w[2 * i] = std::expm1(z[2 * i]);
    w[2 * i + 1] = std::sin(z[2 * i + 1] / 2);
  }
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double twice = 2 * (w[2 * i] + 1) * w[2 * i + 1];
    w[2 * i] -= twice * w[2 * i + 1];
    w[2 * i + 1] = twice * std::cos(z[2 * i + 1] / 2);
  }
}

}  // namespace dtn::kernels
