// The linear network's optimum, without descent.
// See docs/theory.md#the-learned-methods.
#pragma once

#include <functional>

#include "core/learned/network/examples.h"
#include "core/numerics/least_squares.h"

namespace dtn {

class DirectFit {
 public:
  // `progress` hears the share that is done, and may throw to stop.
  DirectFit(const Examples& examples, const std::function<void(double)>& progress);

  // The matrix with the least loss on the examples.
  Matrix optimum() const;

  // Orthonormal directions of the outputs, in the order of how much of them the matrix gives on the
  // examples. Projecting on the first L is the best that rank L can do. The matrix's own singular
  // vectors are useless for that, since its largest are the roughest.
  Matrix output_directions(const Matrix& matrix) const;

 private:
  const Examples& examples_;
  LeastSquares factors_;
};

}  // namespace dtn
