// The body and the electrodes that a finite-element model describes.
#pragma once

#include "core/eit/electrodes.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct MeshBody {
  Shape shape;
  std::vector<Electrode> electrodes;
};

// Each column of `triangles` numbers three nodes from `first`. An electrode is one node of the
// mesh's rim, or all the nodes along a stretch of it. Throws if one is not, or the mesh is in
// parts.
MeshBody mesh_body(std::span<const Point> nodes, const Matrix& triangles, int first,
                   std::span<const std::vector<int>> electrode_nodes);

}  // namespace dtn
