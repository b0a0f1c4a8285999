// Glue between Eigen and the BLAS and LAPACK calling conventions. Private to this folder.
#pragma once

#include <algorithm>
#include <complex>
#include <stdexcept>
#include <string>

#include "core/numerics/matrix.h"

// Otherwise LAPACKE takes C's complex type, which C++ lacks.
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace dtn {

inline int count(Index n) { return static_cast<int>(n); }

template <typename Dense>
int stride(const Dense& a) {
  return count(std::max<Index>(1, a.outerStride()));
}

inline void check_lapack(int info, const char* routine) {
  if (info != 0) {
    throw std::runtime_error(std::string(routine) + " failed with code " + std::to_string(info));
  }
}

}  // namespace dtn
