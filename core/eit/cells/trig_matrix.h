// The Dirichlet-to-Neumann matrix in the trigonometric basis, by the cell engine: each mode is a
// port that is tied to the whole outline.
#pragma once

#include "core/eit/cells/cell_operator.h"
#include "core/eit/protocol.h"
#include "core/eit/trig_basis.h"

namespace dtn {

// On a domain without holes. `aim` is relative to the largest entry.
Phasors trig_matrix(const CellOperator& op, const TrigBasis& basis, const Medium& medium,
                    double aim);

}  // namespace dtn
