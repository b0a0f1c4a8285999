// Regularised least squares for very ill-conditioned matrices, by Householder QR.
//
// The pseudo-inverse R⁻¹Qᵀ is never formed: its rounding errors would cost seven digits. Either
// `solve` for given data, or multiply rows R⁻¹ by `project(data)`; both are stable.
#pragma once

#include <functional>

#include "core/numerics/matrix.h"

namespace dtn {

// The factors of [diag(ridge); A] = QR, in the form of LAPACK's dtpqrt.
struct LeastSquares {
  Matrix reflectors;
  Matrix block_factors;
  Matrix triangle;

  // Prepares to minimise |A x - b|² + |ridge ∘ x|². `progress` hears the share that is done, and
  // may throw to stop.
  static LeastSquares factorise(Matrix a, const Vector& ridge,
                                const std::function<void(double)>& progress = {});

  // Qᵀ b
  Matrix project(Matrix b) const;
  // Q y, which is the transpose of that.
  Matrix lift(Matrix y) const;
  // The part of b that A cannot reach, in an orthonormal basis of its own.
  Matrix remainder(Matrix b) const;
  // R⁻¹ Qᵀ b
  Matrix solve(Matrix b) const;

  std::size_t bytes() const {
    return bytes_of(reflectors) + bytes_of(block_factors) + bytes_of(triangle);
  }
};

}  // namespace dtn
