// Chooses nodes for an operator that is to follow dense samples: close together only where the
// samples show detail that stands clear of their own noise.
#pragma once

#include <vector>

#include "core/data/interpolation.h"
#include "core/numerics/matrix.h"

namespace dtn {

// `nodes`, with closer ones wherever they cannot carry the samples' `values` to a relative
// `tolerance`, up to `most` in all. Empty if closer ones would gain nothing.
std::vector<Place> nodes_to_carry(const Domain& domain, const Interpolation& samples,
                                  const Matrix& values, std::span<const Place> nodes,
                                  double tolerance, std::size_t most);

}  // namespace dtn
