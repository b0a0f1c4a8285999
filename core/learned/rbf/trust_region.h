// Nonlinear least squares by a trust-region method, with JᵀJ for the Hessian and Steihaug's
// conjugate gradients for the step.
#pragma once

#include <functional>

#include "core/numerics/matrix.h"

namespace dtn {

struct TrustRegionOptions {
  int iterations = 200;
  double radius = 1;
  // The search ends when the radius or the loss falls below these.
  double least_radius = 1e-12;
  double least_loss = 0;
  // On the ratio of real to predicted decrease: below the first a step is refused and the region
  // shrinks, and above the second it grows.
  double accept_ratio = 0.1;
  double grow_ratio = 0.6;
  double shrink_factor = 0.4;
  double grow_factor = 2;
  // Conjugate gradients stop at this relative residual, or after this many steps for each unknown.
  double cg_tolerance = 1e-8;
  int cg_sweeps = 20;

  void validate() const;
};

// A sum of squares near one point.
struct Residuals {
  Vector values;
  std::function<Matrix()> jacobian;
};

// Approximately minimises |residuals + jacobian step|² over |step| ≤ radius.
Vector steihaug_step(const Matrix& jacobian, const Vector& residuals, double radius,
                     const TrustRegionOptions& options);

// Hears the loss after each iteration, and may throw to stop.
using IterationCallback = std::function<void(double loss)>;

// Returns the best point found.
Vector minimise(const std::function<Residuals(const Vector&)>& model, Vector start,
                const TrustRegionOptions& options, const IterationCallback& callback = {});

}  // namespace dtn
