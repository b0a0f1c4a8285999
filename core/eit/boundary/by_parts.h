// Applies a real linear map to complex columns.
#pragma once

#include "core/numerics/complex.h"

namespace dtn {

// `map` takes and gives a real column for each case.
ComplexMatrix by_parts(const ComplexView& columns, const auto& map) {
  if (is_real(columns)) return map(Matrix(columns.real()));
  const Index cases = columns.cols();
  Matrix parts(columns.rows(), 2 * cases);
  parts << columns.real(), columns.imag();
  const Matrix both = map(parts);
  return both.leftCols(cases) + Complex(0, 1) * both.rightCols(cases);
}

}  // namespace dtn
