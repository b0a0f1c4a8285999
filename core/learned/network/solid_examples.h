// Training pairs for a solid, each the fundamental solution 1 / 4πr, under the prior of examples.h.
#pragma once

#include "core/laplace/solid/nodes.h"
#include "core/learned/network/examples.h"

namespace dtn {

// The outputs are derivatives along their normals, or values if they have none. Every source is
// `remoteness` times as far as usual.
Dataset make_dataset(const Solid& solid, const SurfaceNodes& nodes, const SurfaceNodes& outputs,
                     Index count, bool scaled, double remoteness = 1);

}  // namespace dtn
