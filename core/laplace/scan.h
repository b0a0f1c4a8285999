// Looks for features of the data too narrow for the check points to see, such as a thin spike.
// A Survey takes over from it at still finer scales.
#pragma once

#include <vector>

#include "core/laplace/collocation.h"

namespace dtn {

class Scan {
 public:
  Scan(const Domain& domain, std::span<const Patch> patches);

  std::span<const Place> places() const { return places_; }
  // From data at those places to a row for each patch: how far they stray from a smooth curve.
  Matrix roughness(const MatrixView& values) const;

 private:
  std::vector<Place> places_;
  std::vector<int> counts_;  // For each patch; 0 where its check points are dense enough.
};

}  // namespace dtn
