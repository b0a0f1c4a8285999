// The Dirichlet-to-Neumann map in the orthonormal basis cos θ, sin θ, cos 2θ, …, where θ is
// proportional to arc length along the outline. It is the input of D-bar methods.
#pragma once

#include "core/eit/inclusions.h"
#include "core/eit/protocol.h"
#include "core/laplace/operator.h"

namespace dtn {

struct TrigTask {
  int modes = 16;
  double start = 0;  // The arc length at which θ is 0.
  std::shared_ptr<const Inclusions> inclusions;
  ComplexVector contrasts;
  double tolerance = 0;  // For the inclusions' panels, relative to the largest entry.
};

// For unit background conductivity, on a domain without holes.
Phasors trig_matrix(const Operator& op, const TrigTask& task, const Checkpoint& checkpoint = {});

}  // namespace dtn
