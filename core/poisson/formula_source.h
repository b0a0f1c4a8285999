// Fits a source that is given as an expression.
#pragma once

#include "core/data/expression.h"
#include "core/poisson/lifting.h"
#include "core/poisson/stencil.h"

namespace dtn {

std::shared_ptr<Stencil> formula_stencil(const Region& region, const Frame& frame, Extent extent);

// Throws if the source is not finite somewhere inside. The result refers to the region and the
// source. By default each stencil is made afresh.
Fitter formula_fitter(const Region& region, const Expression& source, Stencils stencils = {});

}  // namespace dtn
