#include "core/numerics/matrix.h"

#include <cblas.h>

#include <cstring>
#include <stdexcept>

#include "core/checkpoint.h"
#include "core/numerics/lapack.h"
#include "core/numerics/least_squares.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

// Faster than Eigen's Zero, and than OpenBLAS's own clearing of a result.
Matrix zeros(Index rows, Index cols) {
  checkpoint();
  Matrix result(rows, cols);
  std::memset(result.data(), 0, bytes_of(result));
  return result;
}

Matrix multiply(const MatrixView& a, CBLAS_TRANSPOSE form, const MatrixView& b) {
  const Index rows = form == CblasNoTrans ? a.rows() : a.cols();
  if (a.size() == 0 || b.size() == 0) return Matrix::Zero(rows, b.cols());
  Matrix result = zeros(rows, b.cols());
  if (b.cols() == 1) {
    cblas_dgemv(CblasColMajor, form, count(a.rows()), count(a.cols()), 1, a.data(), stride(a),
                b.data(), 1, 1, result.data(), 1);
  } else {
    cblas_dgemm(CblasColMajor, form, CblasNoTrans, count(rows), count(b.cols()), count(b.rows()), 1,
                a.data(), stride(a), b.data(), stride(b), 1, result.data(), stride(result));
  }
  return result;
}

DTN_KERNEL double largest_magnitude(const double* values, Index count) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index i = 0; i < count; ++i)
    largest = std::abs(values[i]) > largest ? std::abs(values[i]) : largest;
  return largest;
}

}  // namespace

Matrix product(const MatrixView& a, const MatrixView& b) { return multiply(a, CblasNoTrans, b); }

Vector single_product(const Eigen::MatrixXf& a, const Vector& x) {
  const double size = column_sizes(x)[0];  // Single precision has a narrow range.
  if (size == 0) return Vector::Zero(a.rows());
  const Eigen::VectorXf scaled = (x / size).cast<float>();
  Eigen::VectorXf result = Eigen::VectorXf::Zero(a.rows());
  cblas_sgemv(CblasColMajor, CblasNoTrans, count(a.rows()), count(a.cols()), 1, a.data(), stride(a),
              scaled.data(), 1, 1, result.data(), 1);
  return size * result.cast<double>();
}

Matrix transposed_product(const MatrixView& a, const MatrixView& b) {
  return multiply(a, CblasTrans, b);
}

Matrix outer_product(const MatrixView& a, const MatrixView& b) {
  if (a.size() == 0 || b.size() == 0) return Matrix::Zero(a.rows(), b.rows());
  Matrix result = zeros(a.rows(), b.rows());
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, count(a.rows()), count(b.rows()),
              count(a.cols()), 1, a.data(), stride(a), b.data(), stride(b), 1, result.data(),
              stride(result));
  return result;
}

Matrix gram(const MatrixView& a) {
  Matrix result = zeros(a.rows(), a.rows());
  cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, count(a.rows()), count(a.cols()), 1,
              a.data(), stride(a), 1, result.data(), stride(result));
  return result;
}

Matrix divided_by_triangle(Matrix a, const MatrixView& r) {
  cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, count(a.rows()),
              count(a.cols()), 1, r.data(), stride(r), a.data(), stride(a));
  return a;
}

Matrix solve_triangle(const MatrixView& r, Matrix b) {
  if (b.cols() == 1) {
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, count(b.rows()), r.data(),
                stride(r), b.data(), 1);
  } else {
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, count(b.rows()),
                count(b.cols()), 1, r.data(), stride(r), b.data(), stride(b));
  }
  return b;
}

Vector solve_factored(const MatrixView& r, Vector b) {
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, count(b.size()), r.data(),
              stride(r), b.data(), 1);
  return solve_triangle(r, b);
}

Vector column_sizes(const MatrixView& a) {
  Vector sizes(a.cols());
  for (Index j = 0; j < a.cols(); ++j) sizes[j] = largest_magnitude(a.col(j).data(), a.rows());
  return sizes;
}

std::string start_blas() {
  openblas_set_num_threads(1);
  const auto entry = [](Index i, Index j) {
    return std::sin(static_cast<double>(i * i + i * j * j));
  };
  const Matrix a = Matrix::NullaryExpr(200, 120, entry) + 20 * Matrix::Identity(200, 120);
  const Matrix x = Matrix::NullaryExpr(120, 50, entry);
  const Matrix b = a.lazyProduct(x);
  const LeastSquares factors = LeastSquares::factorise(a, Vector::Constant(a.cols(), 1e-14));
  std::string core = openblas_get_corename();
  if (!product(a, x).isApprox(b, 1e-12) || !factors.solve(b).isApprox(x, 1e-10)) {
    throw std::runtime_error("OpenBLAS computes wrong results with its " + core +
                             " kernels; choose others with OPENBLAS_CORETYPE, such as Haswell");
  }
  return core;
}

}  // namespace dtn
