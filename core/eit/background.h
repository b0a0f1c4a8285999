// Fits the background's conductivity, and a contact impedance, to one measured frame.
#pragma once

#include <functional>
#include <optional>

#include "core/eit/protocol.h"

namespace dtn {

// The readings at unit conductivity, given each electrode's ζ.
using UnitReadings = std::function<ComplexVector(const ComplexVector& zeta)>;

struct BackgroundTask {
  UnitReadings readings;
  ComplexVector measured;  // All finite.
  // Only the magnitudes were measured, so their signs come from the model.
  bool magnitudes = false;
  // If these are known; each times the conductivity is an electrode's ζ.
  std::optional<Complex> conductivity;
  std::optional<ComplexVector> impedances;
  // Otherwise ζ is the same for all, and at most a few of these.
  Index electrodes = 0;
  double widest = 0;
};

struct Background {
  Complex conductivity;
  ComplexVector zeta;
  ComplexVector readings;  // The model's, at that conductivity.
  double misfit = 0;       // The norm of what is left, relative to the frame's.
};

// Throws if no positive conductivity fits.
Background fit_background(const BackgroundTask& task);

// The magnitudes, with the phases of the model.
ComplexVector with_signs_of(const ComplexVector& model, const ComplexVector& magnitudes);

}  // namespace dtn
