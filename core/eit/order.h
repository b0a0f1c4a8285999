// Tells whether a frame is in its protocol's order, by how much of it the model explains in that
// order and in the others that instruments use.
#pragma once

#include <string_view>

#include "core/eit/measurements.h"

namespace dtn {

// The share of a frame that a homogeneous disk leaves unexplained is up to 68% for real chests, and
// mostly 80% or more in a wrong order.
inline constexpr double kWorstMisfit = 0.72;

// The model that frames are held against. Its conductivity and the size of its contact impedances
// are left open. Refers to all that it is given.
struct OrderCheck {
  const Protocol& grounded;
  const Vector& electrode_sizes;
  const ComplexMatrix& transfer;
  const ComplexVector& impedances;  // In proportion to the electrodes' own.
  bool magnitudes = false;

  // Throws if the frame is not explained, or far better in another order, which it then names.
  void require(const ComplexVector& frame, std::string_view name) const;
};

}  // namespace dtn
