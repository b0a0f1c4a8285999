// Finds objects in a difference frame: a linear image proposes them, and the nonlinear model
// refines their shapes and conductivities, and decides which of them the data need.
// By the Levenberg-Marquardt method (docs/theory.md#imaging).
#pragma once

#include "core/imaging/blob.h"

namespace dtn {

struct Segmentation {
  std::vector<Blob> blobs;
  double misfit = 0;  // The share of the whitened change that they leave unexplained.

  // 0 for the background or outside, 1 for resistive and 2 for conductive.
  Vector classes(const Canvas& canvas) const;
};

// The imager's reference must have no inclusions. The whole frame may have drifted by a factor.
Segmentation segment(ForwardModel& model, const LinearImager& imager, const ComplexVector& frame);

}  // namespace dtn
