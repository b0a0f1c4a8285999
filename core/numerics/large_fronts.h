// The elimination of fronts that outgrow the cache, by blocks and through the BLAS.
#pragma once

#include "core/numerics/tiles.h"

namespace dtn {

inline constexpr Index kLargeFront = 192;

// As `eliminate`.
template <typename Scalar>
void eliminate_large(const FrontView<Scalar>& front);

}  // namespace dtn
