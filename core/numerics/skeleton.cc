#include "core/numerics/skeleton.h"

#include <numbers>
#include <numeric>

#include "core/numerics/decompose.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

// Applies I - v vᵀ to a column, and returns its squared length below the first entry. LAPACK's
// dgeqp3 cannot stop at the rank, and passes over the matrix once more for each step.
DTN_FMA_KERNEL double reflect_column(const double* v, double* column, Index count) {
  double along = 0;
#pragma omp simd reduction(+ : along) simdlen(16)
  for (Index i = 0; i < count; ++i) along += v[i] * column[i];
  column[0] -= along * v[0];
  double square = 0;
#pragma omp simd reduction(+ : square) simdlen(16)
  for (Index i = 1; i < count; ++i) {
    column[i] -= along * v[i];
    square += column[i] * column[i];
  }
  return square;
}

}  // namespace

Skeleton Skeleton::empty(Index columns) {
  Skeleton result{.redundant = std::vector<Index>(columns), .weights = Matrix(0, columns)};
  std::iota(result.redundant.begin(), result.redundant.end(), 0);
  return result;
}

Skeleton Skeleton::of(Matrix a, double tolerance) {
  if (a.rows() > 2 * a.cols()) a = triangular_factor(std::move(a));
  std::vector<Index> order = empty(a.cols()).redundant;
  Vector squares = a.colwise().squaredNorm();
  Index rank = 0;
  for (Vector v; rank < std::min(a.rows(), a.cols()); ++rank) {
    Index pivot = 0;
    const double length = std::sqrt(squares.tail(a.cols() - rank).maxCoeff(&pivot));
    if (!(length > tolerance)) break;
    a.col(rank).swap(a.col(rank + pivot));
    std::swap(order[rank], order[rank + pivot]);
    v = a.col(rank).tail(a.rows() - rank);
    v[0] += std::copysign(length, v[0]);
    v *= std::numbers::sqrt2 / v.norm();
    for (Index j = rank; j < a.cols(); ++j)
      squares[j] = reflect_column(v.data(), &a(rank, j), v.size());
  }
  return {.kept = {order.begin(), order.begin() + rank},
          .redundant = {order.begin() + rank, order.end()},
          .weights =
              solve_triangle(a.topLeftCorner(rank, rank), a.topRightCorner(rank, a.cols() - rank))};
}

Matrix Skeleton::condense(const MatrixView& x) const {
  return x(kept, Eigen::all) + product(weights, x(redundant, Eigen::all));
}

Matrix Skeleton::expand(const MatrixView& y) const {
  Matrix result(size(), y.cols());
  result(kept, Eigen::all) = y;
  result(redundant, Eigen::all) = transposed_product(weights, y);
  return result;
}

}  // namespace dtn
