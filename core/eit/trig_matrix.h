// The Dirichlet-to-Neumann map in the orthonormal basis cos θ, sin θ, cos 2θ, …, where θ is
// proportional to arc length along the outline. It is the input of D-bar methods.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include "core/eit/protocol.h"
#include "core/eit/resolution.h"
#include "core/laplace/operator.h"

namespace dtn {

struct TrigTask {
  int modes = 16;
  double start = 0;  // The arc length at which θ is 0.
  std::shared_ptr<const Inclusions> inclusions;
  ComplexVector contrasts;
  double tolerance = 0;  // For the inclusions' panels, relative to the largest entry.
};

struct TrigMatrix {
  Phasors entries;
  // The part of the largest error that a finer operator could mend, and where it would be needed.
  double fit_error = 0;
  std::vector<ClosePanel> close;
  Index worst_patch = 0;
};

// For unit background conductivity, on a domain without holes.
TrigMatrix trig_matrix(const Operator& op, const TrigTask& task, const Checkpoint& checkpoint = {});

}  // namespace dtn
