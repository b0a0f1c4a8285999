// Complex matrices by their real and imaginary parts, of which the second is often absent.
#pragma once

#include "core/numerics/complex.h"

namespace dtn {

// Applies a real linear map, which takes and gives a real column for each case.
ComplexMatrix by_parts(const ComplexView& columns, const auto& map) {
  if (is_real(columns)) return map(Matrix(columns.real()));
  const Index cases = columns.cols();
  Matrix parts(columns.rows(), 2 * cases);
  parts << columns.real(), columns.imag();
  const Matrix both = map(parts);
  return both.leftCols(cases) + Complex(0, 1) * both.rightCols(cases);
}

// For a matrix that is kept, and multiplied often.
struct SplitMatrix {
  SplitMatrix() = default;
  explicit SplitMatrix(const ComplexView& whole)
      : real(whole.real()), imag(is_real(whole) ? Matrix() : Matrix(whole.imag())) {}

  Matrix real;
  Matrix imag;  // Empty if it is zero.

  ComplexMatrix whole() const {
    ComplexMatrix result = real;
    if (imag.size() > 0) result.imag() = imag;
    return result;
  }
  ComplexMatrix times(const ComplexView& columns) const {
    ComplexMatrix result = mixed_product(real, columns);
    if (imag.size() > 0) result += Complex(0, 1) * mixed_product(imag, columns);
    return result;
  }
  // After a real linear map.
  SplitMatrix mapped(const auto& map) const {
    SplitMatrix result;
    result.real = map(real);
    if (imag.size() > 0) result.imag = map(imag);
    return result;
  }
  std::size_t bytes() const { return bytes_of(real) + bytes_of(imag); }
};

}  // namespace dtn
