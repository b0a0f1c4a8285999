#include "core/numerics/complex.h"

#include <vector>

#include "core/numerics/lapack.h"

namespace dtn {
namespace {

template <typename Dense>
std::pair<Dense, Dense> solve_by_lu(Dense a, Dense b, Dense c, const auto& gesv,
                                    const auto& getrs) {
  const int size = count(a.rows());
  std::vector<lapack_int> pivots(size);
  check_lapack(gesv(LAPACK_COL_MAJOR, size, count(b.cols()), a.data(), stride(a), pivots.data(),
                    b.data(), stride(b)),
               "gesv");
  check_lapack(getrs(LAPACK_COL_MAJOR, 'T', size, count(c.cols()), a.data(), stride(a),
                     pivots.data(), c.data(), stride(a)),
               "getrs");
  return {std::move(b), std::move(c)};
}

}  // namespace

bool is_real(const ComplexView& a) { return (a.imag().array() == 0).all(); }

ComplexMatrix mixed_product(const MatrixView& a, const ComplexView& b) {
  ComplexMatrix result = product(a, b.real());
  if (!is_real(b)) result.imag() = product(a, b.imag());
  return result;
}

ComplexMatrix complex_product(const ComplexView& a, const ComplexView& b) {
  ComplexMatrix result = mixed_product(a.real(), b);
  if (!is_real(a)) result += Complex(0, 1) * mixed_product(a.imag(), b);
  return result;
}

std::pair<Matrix, Matrix> solve_real_with_adjoint(Matrix a, Matrix b, Matrix c) {
  return solve_by_lu(std::move(a), std::move(b), std::move(c), LAPACKE_dgesv_work,
                     LAPACKE_dgetrs_work);
}

ComplexMatrix solve_square(ComplexMatrix a, ComplexMatrix b) {
  return solve_with_adjoint(std::move(a), std::move(b), {}).first;
}

std::pair<ComplexMatrix, ComplexMatrix> solve_with_adjoint(ComplexMatrix a, ComplexMatrix b,
                                                           ComplexMatrix c) {
  if (is_real(a) && is_real(b) && is_real(c))
    return solve_real_with_adjoint(a.real(), b.real(), c.real());
  return solve_by_lu(std::move(a), std::move(b), std::move(c), LAPACKE_zgesv_work,
                     LAPACKE_zgetrs_work);
}

}  // namespace dtn
