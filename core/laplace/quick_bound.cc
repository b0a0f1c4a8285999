#include "core/laplace/quick_bound.h"

#include <random>

#include "core/laplace/influence.h"
#include "core/laplace/training.h"

namespace dtn {
namespace {

// The chance that this many projections fall short of the length by this factor is 2e-5.
constexpr Index kProjections = 8;
constexpr double kSafety = 5;

}  // namespace

QuickBound::QuickBound(const Operator& op, const Matrix& residual,
                       const SparseRows& interpolation_errors, const Matrix& kernel,
                       bool derivative)
    : diameter_(op.domain().diameter()), derivative_(derivative) {
  const Vector weights = column_sizes(kernel).cwiseMax(1e-300);
  gains_ = kPeakAllowance * (kernel * weights.cwiseInverse().asDiagonal()).rowwise().norm();
  largest_gain_ = gains_.maxCoeff();
  rounding_ = 2 * kEpsilon * weights.norm();

  // A patch's misfit is the sum of two maxima, and so at most √2 times their joint length.
  Vector scales(residual.rows());
  for (Index first = 0, p = 0; const Patch& patch : op.model().collocation.patches) {
    scales.segment(first, patch.checks)
        .setConstant(weights[p++] * kSafety * std::sqrt(2.0 / kProjections));
    first += patch.checks;
  }
  std::mt19937_64 random;
  std::normal_distribution<double> normal;
  const auto draw = [&]() -> Matrix {
    return Matrix::NullaryExpr(scales.size(), kProjections,
                               [&](Index i, Index /*j*/) { return scales[i] * normal(random); });
  };
  projections_ = transposed_product(residual, draw());
  projections_ += interpolation_errors.transpose() * draw();
}

std::vector<Index> QuickBound::estimate(const MatrixView& data, Answer& answer) const {
  constexpr Index kBlock = 32;  // So that the data are read from memory once.
  std::vector<Index> left;
  answer.errors.resizeLike(answer.values);
  for (Index first = 0; first < data.cols(); first += kBlock) {
    const Index count = std::min(kBlock, data.cols() - first);
    const Vector sizes = column_sizes(data.middleCols(first, count));
    const Matrix projected = transposed_product(projections_, data.middleCols(first, count));
    for (Index j = 0; j < count; ++j) {
      const double factor = projected.col(j).stableNorm() + rounding_ * sizes[j];
      const auto within = [&](double size) {
        return factor * largest_gain_ <=
               kDefaultTolerance * (derivative_ ? kFluxAllowance : 1) * size;
      };
      if (within(derivative_ ? sizes[j] / diameter_ : sizes[j]) ||
          (derivative_ && within(column_sizes(answer.values.col(first + j))[0]))) {
        answer.errors.col(first + j) = factor * gains_;
      } else {
        left.push_back(first + j);
      }
    }
  }
  return left;
}

}  // namespace dtn
