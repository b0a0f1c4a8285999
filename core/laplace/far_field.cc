#include "core/laplace/far_field.h"

#include "core/laplace/kernels.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

// In radii of the targets' circle. Each term is smaller than the last by this factor.
constexpr double kFar = 3;
constexpr Index kTerms = 30;
// With fewer targets or fewer far charges, the series saves nothing.
constexpr Index kWorthwhile = 3 * kTerms;

Eigen::ArrayXcd array_of(std::span<const Point> points) {
  return Eigen::ArrayXcd::Map(points.data(), std::ssize(points));
}

// The real parts of first × wᵏ for k from 0, and then the imaginary parts.
DTN_KERNEL Matrix powers(const Eigen::ArrayXcd& first, const Eigen::ArrayXcd& w) {
  const Index count = w.size();
  const Vector x = w.real();
  const Vector y = w.imag();
  Matrix table(count, 2 * kTerms);
  table.col(0) = first.real();
  table.col(kTerms) = first.imag();
  for (Index k = 1; k < kTerms; ++k) {
    double* real = table.col(k).data();
    double* imag = table.col(kTerms + k).data();
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      real[i] = real[i - count] * x[i] - imag[i - count] * y[i];
      imag[i] = real[i - count] * y[i] + imag[i - count] * x[i];
    }
  }
  return table;
}

// -ln|z - s| = -ln|s - c| + Re Σ ((z - c) / (s - c))ᵏ / k
Matrix by_series(std::span<const Point> charges, double scale, const Matrix& strengths,
                 const Targets& targets, Point center, double radius) {
  const Eigen::ArrayXcd inverses = (radius / (array_of(charges) - center)).conjugate();
  const Eigen::ArrayXcd offsets = (array_of(targets.points) - center) / radius;
  const Matrix moments = transposed_product(powers(inverses, inverses), strengths);
  if (targets.derivative())
    return product(powers(array_of(targets.directions) / radius, offsets), moments);
  const Vector orders = Vector::LinSpaced(kTerms, 1, kTerms).replicate(2, 1);
  Vector at_center(charges.size());
  kernels::potential(charges, center, scale, at_center.data());
  return product(powers(offsets, offsets), orders.cwiseInverse().asDiagonal() * moments).rowwise() +
         transposed_product(strengths, at_center).col(0).transpose();
}

Matrix directly(std::span<const Point> charges, double scale, const MatrixView& strengths,
                const Targets& targets) {
  const Sources sources{.scale = scale, .charges = {charges.begin(), charges.end()}};
  return product(sources.rows(targets).rightCols(strengths.rows()), strengths);
}

struct Selection {
  std::vector<Index> rows;
  std::vector<Point> charges;
};

}  // namespace

Matrix field_of_charges(std::span<const Point> charges, double scale, const MatrixView& strengths,
                        const Targets& targets) {
  const Box box = box_around(targets.points);
  const double radius = box.diagonal() / 2;
  Selection near;
  Selection far;
  for (Index i = 0; const Point charge : charges) {
    Selection& side = length(charge - box.center()) > kFar * radius ? far : near;
    side.rows.push_back(i++);
    side.charges.push_back(charge);
  }
  if (std::min(targets.size(), std::ssize(far.rows)) < kWorthwhile || radius == 0)
    return directly(charges, scale, strengths, targets);
  return directly(near.charges, scale, strengths(near.rows, Eigen::all), targets) +
         by_series(far.charges, scale, strengths(far.rows, Eigen::all), targets, box.center(),
                   radius);
}

Matrix field_of_sources(const Sources& sources, const MatrixView& strengths,
                        const Targets& targets) {
  const Index count = std::ssize(sources.charges);
  const Matrix others = Sources{.lines = sources.lines}.rows(targets);
  return field_of_charges(sources.charges, sources.scale, strengths.middleRows(1, count), targets) +
         others.col(0) * strengths.row(0) +
         product(others.rightCols(others.cols() - 1), strengths.bottomRows(others.cols() - 1));
}

}  // namespace dtn
