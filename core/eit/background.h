// Fits the background's conductivity, and a contact impedance, to one measured frame by least
// squares. Inclusions keep their contrasts.
#pragma once

#include <optional>

#include "core/eit/forward_model.h"
#include "core/eit/measurements.h"

namespace dtn {

struct BackgroundTask {
  const Protocol& grounded;
  ComplexVector frame;
  bool magnitudes = false;
  Medium medium;  // Its ζ is ignored.
  // Of the solutions that guide the search, and of the one that it ends on.
  double search_tolerance = 0;
  double tolerance = 0;
  // Whether it is only the start of an iteration, which fits the contact impedances itself.
  bool rough = false;
  // If these are known; each times the conductivity is an electrode's ζ. Otherwise ζ is real, and
  // the same for all.
  std::optional<Complex> conductivity;
  std::optional<ComplexVector> impedances;
};

struct Background {
  Measurements measured;
  Complex conductivity;
  ComplexVector zeta;
  std::shared_ptr<const ForwardSolution> solution;
  // How far the readings move with ln σ, relative to the frame's norm, in ways that a fitted
  // contact impedance cannot undo.
  double sensitivity = 1;

  // The model's, at that conductivity.
  Phasors readings() const;
  // The norm of what those leave, relative to the frame's.
  double misfit() const;
  // As if all the misfit, and all the solution's error, came from the conductivity.
  double conductivity_error() const;
  // Throws unless another frame, of all the protocol's readings, is in the order of this one.
  void require_same_order(const Protocol& grounded, const ComplexVector& frame,
                          std::string_view name) const;
  std::size_t bytes() const { return measured.bytes() + solution->bytes(); }
};

// Throws if the frame is in another order than the protocol's, if the model does not explain it, or
// if it does not determine the conductivity.
Background fit_background(ForwardModel& model, const BackgroundTask& task);

}  // namespace dtn
