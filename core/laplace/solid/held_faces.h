// What Laplace's problems on a solid share: its cells, and functions on their boundary faces.
#pragma once

#include "core/cells/adaptation.h"
#include "core/cells/solid_clipping.h"

namespace dtn {

inline constexpr int kLaplaceDegree = 3;

// A batch of boundary data: a row for each point, and a column for each case.
using SurfaceFunction = std::function<Matrix(std::span<const Position>)>;

ClippedSolid clip_bare(const Solid& solid, const Simplices& grid);

// A tie on every face, with a port for each case. Its shapes interpolate the data, and join up.
std::vector<Tie> interpolating_ties(const ClippedSolid& cells, const SurfaceFunction& data);

}  // namespace dtn
