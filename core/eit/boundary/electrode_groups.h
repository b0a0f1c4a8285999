// Seen from elsewhere, a few of the functions on neighbouring pieces do the work of them all. Each
// other function, less its stand-ins among those few, is quiet: it has no field outside its group,
// and none that the sources must cancel. A layer of few pieces keeps all of its functions.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include "core/eit/boundary/electrode_layer.h"
#include "core/laplace/collocation.h"
#include "core/numerics/skeleton.h"

namespace dtn {

struct ElectrodeGroup {
  std::vector<Index> pieces;
  std::vector<Index> coefficients;
  Skeleton skeleton;  // Of those.
  Index first = 0;    // Where its kept coefficients start among all that are kept.
  // In the pieces' test rows, with a column for each quiet function.
  Matrix quiet_potentials;

  // A row for each of its coefficients, and a column for each quiet function.
  Matrix quiet_functions() const;
};

struct ElectrodeGroups {
  ElectrodeGroups(const ElectrodeLayer& layer, const Collocation& collocation);

  std::vector<ElectrodeGroup> groups;
  std::vector<Index> kept;  // Coefficients of the layer.

  // The kept coefficients that differ from these densities only by quiet functions.
  Matrix condense(const MatrixView& densities) const;
  std::size_t bytes() const;
};

}  // namespace dtn
