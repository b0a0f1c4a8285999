// An error estimate for values at the nodes that costs next to nothing, but is loose.
//
// The full estimate at target i is Σ K(i, p) m(p), over the misfits m of all patches. By
// Cauchy-Schwarz that is at most |K(i, ·) / w| |w m|, for any weights w. The last factor is the
// length of a vector that is linear in the data, and a few random projections of that vector
// measure it.
#pragma once

#include "core/laplace/operator.h"

namespace dtn {

class QuickBound {
 public:
  // The first two matrices have a row for each check point, and `kernel` is K.
  QuickBound(const Operator& op, const Matrix& residual, const SparseRows& interpolation_errors,
             const Matrix& kernel, bool derivative);

  // Gives the answer for these data its errors. Returns the cases that are left without, because
  // their bound is above the default tolerance, where its looseness would matter.
  std::vector<Index> estimate(const MatrixView& data, Answer& answer) const;
  std::size_t bytes() const { return bytes_of(projections_) + 2 * gains_.size() * sizeof(double); }

 private:
  Matrix projections_;  // A column for each.
  Vector gains_;
  double largest_gain_ = 0;
  // The length of w m for the rounding of data of size 1.
  double rounding_ = 0;
  double diameter_;
  bool derivative_;
};

}  // namespace dtn
