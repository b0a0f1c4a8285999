// Points on a solid's boundary, at which data are sampled and flux is given.
#pragma once

#include "core/geometry/solid.h"

namespace dtn {

struct SurfaceNodes {
  std::vector<Position> points;
  std::vector<Position> normals;
  Vector weights;  // The area that each stands for. Empty for mere targets.
};

// Far more than any nodes, and dense everywhere. Their weights integrate over the boundary.
SurfaceNodes boundary_rule(const Solid& solid);
// About evenly spaced, and clear of the edges.
SurfaceNodes even_nodes(const Solid& solid, int count);
// These throw for a point that is off the boundary or on an edge, and the second for a repeated
// one. `noun` is what the message calls it.
SurfaceNodes locate_on_boundary(const Solid& solid, std::span<const Position> points,
                                std::string_view noun);
SurfaceNodes given_nodes(const Solid& solid, std::span<const Position> points);
void require_distinct(const Solid& solid, std::span<const Position> points, std::string_view noun);

}  // namespace dtn
