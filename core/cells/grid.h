// The grid of triangles that lies over a body of the plane, before it is clipped to it.
#pragma once

#include "core/cells/fitted_mesh.h"
#include "core/geometry/domain.h"
#include "core/geometry/partition.h"

namespace dtn {

// The partition's cells that are near the body, and a collar around them that continues the outer
// ones, so that a mesh need only follow a curved boundary by its chords.
Simplices grid_over(const Domain& domain, const Partition& partition, bool with_owners);

// Asks that the cells at a point be no larger than this.
struct SizeDemand {
  Point point;
  double size = 0;
};

void refine(Simplices& grid, std::span<const SizeDemand> demands);

// Cells on the scale of the loops' bends and short edges.
std::vector<SizeDemand> demands_of(std::span<const Loop> loops);
// Under the cells of its mesh whose indicators, which are their shares of an error, are largest.
void refine_marked(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                   double allowed);

}  // namespace dtn
