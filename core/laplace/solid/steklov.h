// A solid's Steklov eigenvalues, by subspace iteration with the Neumann-to-Dirichlet map
// (docs/theory.md#laplace-on-a-solid).
#pragma once

#include "core/cells/simplices.h"
#include "core/geometry/solid.h"
#include "core/laplace/operator.h"

namespace dtn {

inline constexpr int kMaxSolidEigenvalues = 64;

// The lowest `count`, ascending from 0, in one column. Refines the grid until they are within `aim`
// of the largest, or the cells are too many.
Answer spectrum(const Solid& solid, Simplices grid, Index count, double aim);

}  // namespace dtn
