// Estimates a network's error from its residuals at points that it did not train on. The error
// solves the same problem with those residuals for data, so bounds on Green's function bound it.
// See docs/theory.md#the-learned-methods.
#pragma once

#include "core/learned/rbf/network.h"
#include "core/learned/rbf/problem.h"

namespace dtn {

struct Audit {
  double value_error = 0;
  double slope_error = 0;
  // Of the network's own values and slopes.
  double value_size = 0;
  double slope_size = 0;
  double boundary_mean = 0;
  Point worst_point;
};

Audit audit(const RbfNetwork& network, const MixedProblem& problem, const Region& region);

}  // namespace dtn
