// The Savitzky-Golay filter of degree 3, piece by piece between corners.
#pragma once

#include <span>

#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

// Replaces each row by the value at its place of the cubic in arc length that best fits the
// `window` rows around it. Places may be uneven and in any order. Rows that are NaN stay so, and
// are not used.
Matrix smoothed(const Domain& domain, std::span<const Place> places, const Matrix& values,
                int window);

}  // namespace dtn
