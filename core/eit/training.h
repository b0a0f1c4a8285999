// Trains the sources of a body: the adaptive method again, but fitted to flux, and judged by how
// much of the electrodes' current leaks through the rest of the boundary.
#pragma once

#include "core/eit/body.h"
#include "core/laplace/training.h"

namespace dtn {

// For voltages, relative to the largest.
inline constexpr double kDefaultVoltageTolerance = 1e-6;

struct TrainedBody {
  Operator::Model model;
  TrainingReport report;  // Both of its errors are the leak for a unit current.
};

TrainedBody train_body(const std::shared_ptr<const Domain>& domain,
                       const std::vector<Footprint>& electrodes, int parts,
                       std::span<const Place> nodes, double tolerance,
                       const ProgressCallback& progress = {});

}  // namespace dtn
