// ∫ ∇u·∇v over the part of each cell that is in the body, for every pair of unit patterns
// (docs/theory.md#sensitivities).
//
// By Green's identity, ∫ ∇u·∇v over a cell is ∫ u ∂v/∂n along the parts of its sides that are in
// the body, plus ∫ u times v's density on the electrodes and inclusions within it. Those are
// integrals along lines, so cells are clipped exactly, and singularities cost only a few halvings.
#pragma once

#include "core/eit/boundary/boundary_solution.h"

namespace dtn {

struct CellEnergies {
  // For each cell: the largest entry of its block of `forms`, and the error of any entry.
  struct Bounds {
    Vector sizes;
    Vector errors;
    Eigen::ArrayXd floors;  // The part of its root that does not shrink with a pattern's field.
  };

  CellEnergies(const BoundarySolution& solution, const ByCells& by);

  Index size() const { return field_errors.size(); }
  Bounds bounds(Index first, Index count) const;

  Matrix forms;         // A square block of columns for each cell in turn.
  Matrix forms_imag;    // Empty for a real medium.
  Vector field_errors;  // Those that do not come from the quadrature.
  Vector currents;      // At most this much of a unit pattern's current crosses the cell's sides.
  double leak;
};

}  // namespace dtn
