// Fits a source that is given as an expression.
#pragma once

#include "core/data/expression.h"
#include "core/memo.h"
#include "core/poisson/lifting.h"

namespace dtn {

// Throws if the source is not finite somewhere inside. The result refers to the region and the
// source. The memo must be this region's own.
Fitter formula_fitter(const Region& region, const Expression& source, const Memo& memo = {});

}  // namespace dtn
