// The Dirichlet-to-Neumann matrix in the trigonometric basis, by the boundary engine
// (docs/theory.md#the-boundary-engine).
#pragma once

#include "core/eit/boundary/resolution.h"
#include "core/eit/protocol.h"
#include "core/eit/trig_basis.h"
#include "core/laplace/operator.h"

namespace dtn {

struct TrigTask {
  TrigBasis basis;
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
TrigMatrix trig_matrix(const Operator& op, const TrigTask& task);

}  // namespace dtn
