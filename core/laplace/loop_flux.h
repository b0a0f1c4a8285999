// The total flux out of the domain through each loop of its boundary.
#pragma once

#include "core/laplace/operator.h"

namespace dtn {

// A row for each loop, in the domain's order. Each column sums to zero.
Answer loop_flux(const Operator& op, const Fit& fit);

// For each case, the least tolerance that these totals meet.
Vector loop_flux_accuracy(const Quality& quality, const Answer& totals);

}  // namespace dtn
