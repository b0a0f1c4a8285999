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

// Where the source jumps or has a kink on the boundary. The lifting's second derivatives jump
// there, so the harmonic function that cancels it goes like r² ln r. May list a place twice.
std::vector<Place> source_breaks(const Domain& domain, const Expression& source);

}  // namespace dtn
