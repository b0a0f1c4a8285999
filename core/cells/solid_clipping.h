// Clips a grid to a solid, to the pads on its boundary and to its inclusions, which may cross in
// any way (docs/theory.md#solids).
#pragma once

#include "core/cells/fitted_mesh.h"
#include "core/cells/polynomials.h"
#include "core/geometry/pad.h"

namespace dtn {

struct SolidClipping {
  const Solid& solid;
  // Whether the grid is the solid's own tetrahedra, or was made by splitting those.
  bool is_own_grid = false;
  std::span<const Pad> pads;
  std::span<const std::shared_ptr<const Shell>> inclusions;
  // From a bit for each inclusion that a cell is in to the one that shows there, or -1.
  std::function<int(std::uint64_t)> uppermost;
  // How many ever thinner layers of cells to lay along the pads' rims, the re-entrant edges, and
  // the sharp edges of inclusions.
  int layers = 0;
};

struct BoundaryFace {
  int cell = 0;
  int opposite = 0;
  int pad = -1;
};

struct ClippedSolid {
  FittedMesh mesh;
  std::vector<BoundaryFace> boundary;
  // Between materials, each as a face of the one that lies uppermost.
  std::vector<BoundaryFace> interfaces;
  // For each pad, the area by which its faces fall short of it.
  std::vector<double> shortfalls;
};

ClippedSolid clip(const Simplices& grid, const SolidClipping& clipping);

// ∫ φᵢ φⱼ over a face of the mesh.
Matrix face_mass(const FittedMesh& mesh, const Polynomials& polynomials, const BoundaryFace& face);

}  // namespace dtn
