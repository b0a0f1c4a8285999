#include "core/numerics/decompose.h"

#include "core/numerics/lapack.h"

namespace dtn {

Matrix triangular_factor(Matrix a) {
  const Index size = std::min(a.rows(), a.cols());
  Matrix factors(std::min<Index>(32, size), size);
  Vector work(factors.rows() * a.cols());
  check_lapack(
      LAPACKE_dgeqrt_work(LAPACK_COL_MAJOR, count(a.rows()), count(a.cols()), count(factors.rows()),
                          a.data(), stride(a), factors.data(), stride(factors), work.data()),
      "dgeqrt");
  return a.topRows(size).triangularView<Eigen::Upper>();
}

ColumnBasis independent_columns(Matrix a, double cutoff) {
  Matrix r = triangular_factor(std::move(a));  // Pivoting is slow, so shrink the matrix first.
  std::vector<lapack_int> pivots(r.cols(), 0);
  Vector scalars(r.rows());
  check_lapack(LAPACKE_dgeqp3(LAPACK_COL_MAJOR, count(r.rows()), count(r.cols()), r.data(),
                              stride(r), pivots.data(), scalars.data()),
               "dgeqp3");
  ColumnBasis basis;
  Index rank = 0;
  for (; rank < r.rows() && std::abs(r(rank, rank)) > cutoff * std::abs(r(0, 0)); ++rank) {
    basis.columns.push_back(pivots[rank] - 1);
  }
  basis.triangle = r.topLeftCorner(rank, rank);
  return basis;
}

Matrix cholesky(Matrix positive_definite) {
  Matrix& a = positive_definite;
  check_lapack(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', count(a.rows()), a.data(), stride(a)),
               "dpotrf");
  return positive_definite;
}

Vector inverse_diagonal(Matrix triangle) {
  Matrix& r = triangle;
  check_lapack(
      LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', count(r.rows()), r.data(), stride(r)),
      "dtrtri");
  Vector sums = Vector::Zero(r.rows());
  for (Index j = 0; j < r.cols(); ++j) sums.head(j + 1) += r.col(j).head(j + 1).cwiseAbs2();
  return sums;
}

Eigenpairs lowest_eigenpairs(Matrix symmetric, Index wanted) {
  const Index size = symmetric.rows();
  Eigenpairs pairs{.values = Vector(size), .vectors = Matrix(size, wanted)};
  std::vector<lapack_int> support(2 * size);
  lapack_int found = 0;
  check_lapack(
      LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'U', count(size), symmetric.data(),
                     stride(symmetric), 0, 0, 1, count(wanted), 0, &found, pairs.values.data(),
                     pairs.vectors.data(), stride(pairs.vectors), support.data()),
      "dsyevr");
  pairs.values.conservativeResize(wanted);
  return pairs;
}

Singular decompose(Matrix a) {
  const Index size = std::min(a.rows(), a.cols());
  Matrix left(a.rows(), size);
  Matrix right(size, a.cols());
  Vector values(size);
  check_lapack(
      LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', count(a.rows()), count(a.cols()), a.data(), stride(a),
                     values.data(), left.data(), stride(left), right.data(), stride(right)),
      "dgesdd");
  return {.left = std::move(left), .values = std::move(values), .right = right.transpose()};
}

Singular decompose_leading(const Matrix& a) {
  if (a.size() == 0) return {};
  if (a.rows() > a.cols()) {
    auto [left, values, right] = decompose_leading(a.transpose());
    return {.left = std::move(right), .values = std::move(values), .right = std::move(left)};
  }
  Matrix vectors = gram(a);
  Vector squares(a.rows());
  check_lapack(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', count(a.rows()), vectors.data(),
                              stride(vectors), squares.data()),
               "dsyevd");
  const Index rank = (squares.array() > 1e-14 * squares.maxCoeff()).count();
  Singular result{.left = vectors.rightCols(rank).rowwise().reverse(),
                  .values = squares.tail(rank).reverse().cwiseSqrt()};
  result.right = transposed_product(a, result.left) * result.values.cwiseInverse().asDiagonal();
  return result;
}

}  // namespace dtn
