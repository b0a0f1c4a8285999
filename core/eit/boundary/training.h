// Trains the sources of a body: the adaptive method again, but fitted to flux, and judged by how
// much of the electrodes' current leaks through the rest of the boundary.
#pragma once

#include "core/eit/boundary/electrode_operator.h"
#include "core/laplace/training.h"

namespace dtn {

struct TrainedElectrodes {
  std::shared_ptr<const ElectrodeOperator> op;
  TrainingReport report;  // Both of its errors are the flux residual for a unit current.
};

// What the sources are fitted to.
BoundaryCondition insulated_boundary();

// A tolerance that is given is met, or this throws. Without one, each query judges for itself.
TrainedElectrodes train_electrodes(const std::shared_ptr<const Domain>& domain,
                                   const std::vector<Footprint>& electrodes, int parts,
                                   std::span<const Place> nodes, std::vector<Detail> details,
                                   std::optional<double> tolerance,
                                   const ProgressCallback& progress = {});

}  // namespace dtn
