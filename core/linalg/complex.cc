#include "core/linalg/complex.h"

#include <vector>

#include "core/linalg/lapack.h"

namespace dtn {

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

ComplexMatrix solve_square(ComplexMatrix a, ComplexMatrix b) {
  std::vector<lapack_int> pivots(a.rows());
  if (is_real(a) && is_real(b)) {
    Matrix real_a = a.real();
    Matrix real_b = b.real();
    check_lapack(
        LAPACKE_dgesv_work(LAPACK_COL_MAJOR, count(a.rows()), count(b.cols()), real_a.data(),
                           stride(a), pivots.data(), real_b.data(), stride(b)),
        "dgesv");
    return real_b;
  }
  check_lapack(LAPACKE_zgesv_work(LAPACK_COL_MAJOR, count(a.rows()), count(b.cols()), a.data(),
                                  stride(a), pivots.data(), b.data(), stride(b)),
               "zgesv");
  return b;
}

}  // namespace dtn
