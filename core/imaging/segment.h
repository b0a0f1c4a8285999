// Finds objects in a difference frame: a linear image proposes them, and the nonlinear model
// refines their shapes and conductivities, and decides which of them the data need.
// By the Levenberg-Marquardt method (docs/theory.md#imaging).
#pragma once

#include "core/imaging/blob.h"

namespace dtn {

struct Segmentation {
  std::vector<Blob> blobs;
  double misfit = 0;  // The share of the whitened change that they leave unexplained.

  // 0 for the background or outside, 1 for resistive and 2 for conductive, row by row from the top.
  Vector classes(const Domain& domain, int pixels) const;
};

// `change` is from the reference state, which has no inclusions, to `frame`. Both are calibrated.
// The whole frame may have drifted by a factor.
Segmentation segment(ForwardModel& model, const ForwardSolution& reference,
                     const Protocol& protocol, const LinearImager& imager, const Vector& change,
                     const Vector& frame);

}  // namespace dtn
