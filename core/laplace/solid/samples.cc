#include "core/laplace/solid/samples.h"

#include "core/error.h"
#include "core/laplace/solid/nodes.h"
#include "core/numerics/complex.h"

namespace dtn {
namespace {

constexpr Index kRowsAtOnce = 1024;
constexpr double kMostOffBoundary = 1e-3;  // In diameters.

}  // namespace

SurfaceSpline::SurfaceSpline(const Solid& solid, std::span<const Position> points)
    : middle_(solid.extent().center()),
      scale_(1 / solid.diameter()),
      centers_(points.begin(), points.end()) {
  const Index count = std::ssize(points);
  for (Index i = 0; i < count; ++i) {
    if (std::isfinite(points[i].squaredNorm()) &&
        std::abs(solid.height_above(points[i])) * scale_ < kMostOffBoundary)
      continue;
    throw Error(Fault::kPoint, "sample {} at {} is off the boundary", i + 1,
                to_string(points[i], 3));
  }
  require_distinct(solid, points, "sample");
  Matrix system = Matrix::Zero(count + 4, count + 4);
  system.topRows(count) = rows(points);
  system.bottomLeftCorner(4, count) = system.topRightCorner(count, 4).transpose();
  const Eigen::Matrix4d moments =
      transposed_product(system.topRightCorner(count, 4), system.topRightCorner(count, 4));
  if (count < 5 || !((moments / count).determinant() > 1e-14))
    throw Error(Fault::kData, "the samples must be five or more, from all over the boundary");
  inverse_ = solve_square(system, Matrix::Identity(count + 4, count)).real();

  const auto distance = [&](const Position& from) {
    double least = kInfinity;
    for (const Position& center : centers_) {
      if (&center != &from) least = std::min(least, (center - from).squaredNorm());
    }
    return std::sqrt(least);
  };
  for (const Position& center : centers_) spacing_ += distance(center) / static_cast<double>(count);
  const SurfaceNodes rule = boundary_rule(solid);
  for (std::size_t q = 0; q < rule.points.size(); q += 16)
    gap_factor_ = std::max(gap_factor_, std::pow(distance(rule.points[q]) / spacing_, 2));
}

Matrix SurfaceSpline::rows(std::span<const Position> points) const {
  const Index count = std::ssize(centers_);
  return Matrix::NullaryExpr(std::ssize(points), count + 4, [&](Index i, Index k) {
    if (k >= count) return k == count ? 1 : scale_ * (points[i] - middle_)[k - count - 1];
    const double distance = scale_ * (points[i] - centers_[k]).norm();
    return distance * distance * distance;
  });
}

Matrix SurfaceSpline::at(std::span<const Position> points, const Matrix& coefficients) const {
  Matrix values(points.size(), coefficients.cols());
  for (Index first = 0; first < values.rows(); first += kRowsAtOnce) {
    const Index count = std::min(kRowsAtOnce, values.rows() - first);
    values.middleRows(first, count) = product(rows(points.subspan(first, count)), coefficients);
  }
  return values;
}

// By Rippa's formula for the errors of leaving one out.
Vector SurfaceSpline::errors(const Matrix& coefficients) const {
  return gap_factor_ / 2 *
         column_sizes(inverse_.diagonal().cwiseInverse().asDiagonal() *
                      coefficients.topRows(inverse_.cols()));
}

}  // namespace dtn
