// How a misfit on the boundary reaches a target. The error of a fitted solution is the harmonic
// function whose boundary values are the misfit, so bounds on the Poisson kernel bound the error.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include "core/laplace/collocation.h"
#include "core/laplace/sources.h"

namespace dtn {

// The misfit is sampled, and its peaks between the samples are higher.
inline constexpr double kPeakAllowance = 2;

class Influence {
 public:
  Influence(const Collocation& collocation, double diameter, const Targets& targets);

  // From the misfit, with a row for each patch, to error estimates with a row for each target.
  Matrix errors(const MatrixView& misfit) const;
  // A row for each target and a column for each patch.
  const Matrix& kernel() const { return kernel_; }

 private:
  Matrix kernel_;
  bool derivative_;
};

// How much a re-entrant corner nearby magnifies the derivatives of a distant disturbance; 1 for
// values.
Vector concentrations(const Collocation& collocation, double diameter, const Targets& targets);

// Whether the point is far enough from every corner and break for derivatives to be promised.
bool derivative_promised(const Collocation& collocation, Point point);

}  // namespace dtn
