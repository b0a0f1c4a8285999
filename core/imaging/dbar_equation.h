// The D-bar equation, which takes a scattering transform to the conductivity at each point
// (docs/theory.md#d-bar). Immutable.
#pragma once

#include <optional>

#include "core/numerics/complex.h"

namespace dtn {

class DbarEquation {
 public:
  // The frequencies are on a square grid of this spacing, which avoids 0.
  DbarEquation(const ComplexVector& frequencies, double spacing, const ComplexVector& points);

  // `transform` is for the first of the frequencies, and 0 for the rest. There is no result if the
  // iteration does not converge.
  std::optional<Vector> conductivities(const ComplexVector& transform) const;
  std::size_t bytes() const { return complex_bytes(cauchy_) + complex_bytes(phases_); }

 private:
  ComplexMatrix cauchy_;
  ComplexVector at_zero_;  // Its row for k = 0.
  ComplexMatrix phases_;   // exp(-2i Re kz) / k̄, with a column for each point.
};

}  // namespace dtn
