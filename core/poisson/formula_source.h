// Fits a source that is given as an expression.
#pragma once

#include "core/data/expression.h"
#include "core/poisson/lifting.h"
#include "core/poisson/stencil.h"

namespace dtn {

// Throws if the source is not finite somewhere inside. The result refers to all the arguments.
Fitter formula_fitter(const Region& region, const Expression& source, const StencilCache& cache);

// For callers that keep no stencils.
const StencilCache& no_cache();

}  // namespace dtn
