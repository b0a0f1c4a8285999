// A medium, as the coefficients of the finite elements.
#pragma once

#include "core/cells/system.h"
#include "core/eit/cells/cell_geometry.h"

namespace dtn {

// Without conductances. Insulators and metals get large but finite contrasts, and all their energy
// counts as uncertain.
Coefficients body_coefficients(const Space& space, const Medium& medium);

// Throws if insulators cover all of an electrode.
void require_uncovered(const Space& space, const Vector& sizes);

// For each tie, whose port is an electrode.
ComplexVector contact_conductances(const Space& space, const CellGeometry& geometry,
                                   const ComplexVector& zeta);

}  // namespace dtn
