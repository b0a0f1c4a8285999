// The grid of tetrahedra that lies over a solid, before it is clipped to it.
#pragma once

#include "core/cells/fitted_mesh.h"
#include "core/geometry/pad.h"

namespace dtn {

// Whether the grid for this partition is the solid's own tetrahedra, or parts of those.
bool has_own_grid(const Solid& solid, const Partition* partition);
// Its cells lie within those of the partition, which may be null, and follow the solid's bends.
Simplices grid_over(const Solid& solid, const Partition* partition);

// Until the shell is nearly flat within each cell, but for its creases.
void resolve(Simplices& grid, const Shell& shell);
// Whether a crease is followed: it is long, or one of few. The others are rounded off.
bool is_resolved(const Sheet& crease, const Shell& shell);
// Towards their rims, or the points that they are.
void resolve(Simplices& grid, std::span<const Pad> pads);

// Under the cells of its mesh whose indicators, which are their shares of an error, are largest.
void refine_parents(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                    double allowed);

}  // namespace dtn
