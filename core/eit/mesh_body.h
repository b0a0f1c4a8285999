// The body and the electrodes that a finite-element model describes.
#pragma once

#include "core/eit/electrodes.h"
#include "core/geometry/user_mesh.h"

namespace dtn {

struct MeshBody {
  Shape shape;
  std::vector<Electrode> electrodes;
};

// An electrode is one node of the
// mesh's rim, or all the nodes along a stretch of it. Throws if one is not, or the mesh is in
// parts.
MeshBody mesh_body(const UserMesh& mesh, std::span<const std::vector<int>> electrode_nodes);

}  // namespace dtn
