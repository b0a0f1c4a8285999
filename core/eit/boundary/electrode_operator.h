// A homogeneous body of unit conductivity with its electrodes: the Neumann-to-Dirichlet map between
// their current densities. Immutable, and so safe to share between threads.
//
// A density's potential is a logarithm, which gives the right flux on a straight boundary, plus a
// rest that the trained sources fit to whatever flux the logarithm leaves elsewhere.
// This is the Galerkin matrix of docs/theory.md#the-boundary-engine.
#pragma once

#include "core/eit/boundary/electrode_groups.h"
#include "core/eit/boundary/insulation.h"
#include "core/eit/boundary/source_potentials.h"

namespace dtn {

class ElectrodeOperator {
 public:
  explicit ElectrodeOperator(Insulation insulation);

  const Insulation& insulation() const { return insulation_; }
  const BoundaryFit& model() const { return insulation_.model(); }
  const ElectrodeLayer& layer() const { return insulation_.layer(); }
  const Domain& domain() const { return layer().domain(); }
  std::span<const Footprint> electrodes() const { return layer().electrodes(); }
  Index electrode_count() const { return std::ssize(electrodes()); }
  const ElectrodeGroups& groups() const { return groups_; }

  // These have a column for each coefficient that the groups keep. The potentials are against the
  // layer's own functions.
  const Insulation::Images& images() const { return images_; }
  MatrixView kept_potentials() const { return potentials_.topRows(layer().size()); }

  const SourcePotentials& source_potentials() const { return source_potentials_; }
  // In the layer's test rows, for each column of densities.
  Matrix potentials_of(const MatrixView& densities) const;

  std::size_t bytes() const;

 private:
  Insulation insulation_;
  ElectrodeGroups groups_;
  Insulation::Images images_;
  SourcePotentials source_potentials_;
  Matrix potentials_;  // The rows of the finer functions leave out the sources.
};

}  // namespace dtn
