// Complex matrices. Those that happen to be real take the four times faster real routines.
#pragma once

#include <complex>
#include <utility>

#include "core/numerics/matrix.h"

namespace dtn {

using Complex = std::complex<double>;
using ComplexMatrix = Eigen::MatrixXcd;
using ComplexVector = Eigen::VectorXcd;
using ComplexView = Eigen::Ref<const ComplexMatrix>;

bool is_real(const ComplexView& a);

// a b
ComplexMatrix mixed_product(const MatrixView& a, const ComplexView& b);
ComplexMatrix complex_product(const ComplexView& a, const ComplexView& b);
// a⁻¹ b, by LU with pivoting.
ComplexMatrix solve_square(ComplexMatrix a, ComplexMatrix b);
// a⁻¹ b and a⁻ᵀ c, from one factorisation.
std::pair<ComplexMatrix, ComplexMatrix> solve_with_adjoint(ComplexMatrix a, ComplexMatrix b,
                                                           ComplexMatrix c);
std::pair<Matrix, Matrix> solve_real_with_adjoint(Matrix a, Matrix b, Matrix c);

inline std::size_t complex_bytes(const ComplexMatrix& a) { return a.size() * sizeof(Complex); }

}  // namespace dtn
