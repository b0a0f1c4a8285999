// Vertices at which two good conductors meet through a poor one, as on a checkerboard. For a
// contrast K the potential there is like r^λ, with λ = (4 / π) atan(1 / √K)
// (docs/theory.md#the-cell-engine). Its energy lies on scales far below the cell's, so test
// functions see only a share of about λ.
#pragma once

#include "core/cells/fitted_mesh.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct Pinch {
  int cell = 0;
  double understatement = 1;  // Beyond what an electrode's rim causes.
};

// `sizes` are the cells' conductivities. A cell is listed for each such vertex that it has.
std::vector<Pinch> find_pinches(const FittedMesh& mesh, const Vector& sizes);

}  // namespace dtn
