// Where the boundary is not held, a misfit also leaks current, which no wall nearby drains. That
// adds an error which is smooth, and about the same everywhere.
// See docs/theory.md#neumann-and-robin-conditions.
#pragma once

#include "core/geometry/domain.h"
#include "core/laplace/boundary_fit.h"

namespace dtn {

struct Drift {
  Vector weights;         // For each patch: from its misfit to that error. Empty if all are held.
  double slope = 0;       // From that error to its gradient, away from corners.
  double resistance = 0;  // From a current that enters anywhere to that error.
};

Drift drift_of(const Domain& domain, const BoundaryFit& model);

}  // namespace dtn
