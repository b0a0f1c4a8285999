// A medium, as the coefficients of the finite elements.
#pragma once

#include "core/cells/system.h"
#include "core/eit/medium.h"

namespace dtn {

// An ideal contact is given about this resistance, which its errors then include.
inline constexpr double kLeastResistance = 1e-7;

// Without conductances. Insulators and metals get large but finite contrasts, and all their energy
// counts as uncertain.
Coefficients body_coefficients(const Space& space, const Medium& medium);

// Throws if insulators cover all of an electrode.
void require_uncovered(const Space& space, const Vector& sizes);

// For each electrode, the root of its width over its gap to the nearest other one, and 1 at least.
// Current crowds there, so its least resistance is smaller by that factor, and errs by as much
// more.
Vector crowding_of(const Domain& domain, std::span<const Footprint> electrodes);

// For each tie, whose port is an electrode.
ComplexVector contact_conductances(const Space& space, std::span<const Footprint> electrodes,
                                   const Vector& crowding, const ComplexVector& zeta);

}  // namespace dtn
