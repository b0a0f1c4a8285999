// What frames are compared with: the reference frame, or for absolute images the model of the
// background. It serves the frames that share one set of readings with the reference.
#pragma once

#include "core/eit/background.h"

namespace dtn {

// The reference's readings, by their places among its own, that a frame has too.
std::vector<Index> shared_readings(const Background& background, const ComplexVector& frame);

struct Baseline {
  Baseline(std::shared_ptr<const Background> of, std::vector<Index> readings);

  const ForwardSolution& solution() const { return *background->solution; }
  // A frame of the whole protocol as the model has it: with signs, at unit conductivity, and
  // without grounds.
  ComplexVector normalised(const ComplexVector& frame) const;
  std::size_t bytes() const {
    return background->bytes() + protocol.bytes() + 3 * complex_bytes(signs);
  }

  std::shared_ptr<const Background> background;
  std::vector<Index> shared;
  Protocol protocol;
  ComplexVector signs;  // The model's, for all of the reference's readings.
  // Both are normalised.
  ComplexVector modelled;
  ComplexVector reference;
};

}  // namespace dtn
