// The total flux out of the domain through each loop of its boundary.
#pragma once

#include "core/laplace/operator.h"

namespace dtn {

// A row for each loop, in the domain's order. Each column sums to zero.
Answer loop_flux(const Operator& op, const Fit& fit);

}  // namespace dtn
