#include "core/numerics/least_squares.h"

#include "core/checkpoint.h"
#include "core/numerics/lapack.h"

namespace dtn {
namespace {

constexpr Index kBlock = 32;

// Applies the block reflectors to [top; bottom], transposed unless the form is 'N'.
void reflect(const MatrixView& reflectors, const MatrixView& factors, Eigen::Ref<Matrix> top,
             Eigen::Ref<Matrix> bottom, char form = 'T') {
  if (top.size() == 0 || bottom.size() == 0) return;
  checkpoint();
  const Index block = std::min(factors.rows(), reflectors.cols());
  Vector work(block * top.cols());
  check_lapack(
      LAPACKE_dtpmqrt_work(LAPACK_COL_MAJOR, 'L', form, count(bottom.rows()), count(top.cols()),
                           count(reflectors.cols()), 0, count(block), reflectors.data(),
                           stride(reflectors), factors.data(), stride(factors), top.data(),
                           stride(top), bottom.data(), stride(bottom), work.data()),
      "dtpmqrt");
}

// Factorises [top; bottom] for a triangular top. dtpqrt would too, but with vector operations.
void factorise_panel(Eigen::Ref<Matrix> top, Eigen::Ref<Matrix> bottom,
                     Eigen::Ref<Matrix> factors) {
  Matrix stacked(top.rows() + bottom.rows(), top.cols());
  stacked << top, bottom;
  check_lapack(
      LAPACKE_dgeqrt3_work(LAPACK_COL_MAJOR, count(stacked.rows()), count(stacked.cols()),
                           stacked.data(), stride(stacked), factors.data(), stride(factors)),
      "dgeqrt3");
  top = stacked.topRows(top.rows());
  bottom = stacked.bottomRows(bottom.rows());
}

}  // namespace

LeastSquares LeastSquares::factorise(Matrix a, const Vector& ridge,
                                     const std::function<void(double)>& progress) {
  const Index columns = a.cols();
  Matrix factors = Matrix::Zero(std::min(kBlock, columns), columns);
  Matrix r = ridge.asDiagonal();
  for (Index first = 0; first < columns; first += kBlock) {
    const Index width = std::min(kBlock, columns - first);
    const Index rest = columns - first - width;
    factorise_panel(r.block(first, first, width, width), a.middleCols(first, width),
                    factors.middleCols(first, width));
    reflect(a.middleCols(first, width), factors.middleCols(first, width),
            r.block(first, first + width, width, rest), a.rightCols(rest));
    const double left = static_cast<double>(rest) / static_cast<double>(columns);
    if (progress) progress(1 - left * left);
  }
  return {
      .reflectors = std::move(a), .block_factors = std::move(factors), .triangle = std::move(r)};
}

Matrix LeastSquares::project(Matrix b) const {
  Matrix top = Matrix::Zero(reflectors.cols(), b.cols());
  reflect(reflectors, block_factors, top, b);
  return top;
}

Matrix LeastSquares::lift(Matrix y) const {
  Matrix bottom = Matrix::Zero(reflectors.rows(), y.cols());
  reflect(reflectors, block_factors, y, bottom, 'N');
  return bottom;
}

Matrix LeastSquares::remainder(Matrix b) const {
  Matrix top = Matrix::Zero(reflectors.cols(), b.cols());
  reflect(reflectors, block_factors, top, b);
  return b;
}

Matrix LeastSquares::solve(Matrix b) const {
  return solve_triangle(triangle, project(std::move(b)));
}

}  // namespace dtn
