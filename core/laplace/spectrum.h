// The eigenvalues of the Dirichlet-to-Neumann map, also called Steklov eigenvalues.
// By the Rayleigh-Ritz method (docs/theory.md#the-steklov-spectrum).
#pragma once

#include "core/laplace/operator.h"

namespace dtn {

// The lowest `count`, ascending from 0, in one column. Those beyond what the operator's sources can
// represent are missing from the answer.
Answer spectrum(const Operator& op, Index count);

}  // namespace dtn
