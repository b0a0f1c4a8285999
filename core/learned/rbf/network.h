// A trained RBF network: the solution of one boundary-value problem. A plain value.
#pragma once

#include "core/laplace/operator.h"
#include "core/learned/rbf/neurons.h"

namespace dtn {

struct RbfNetwork {
  // The neurons work in coordinates that make the domain's bounding square the unit square.
  Point origin;
  double unit = 1;
  Basis basis = Basis::kGaussian;
  Vector shapes;
  Vector weights;
  double offset = 0;
  // Absolute estimates that hold for the whole domain.
  double value_error = 0;
  double slope_error = 0;

  // From local coordinates to the neurons' own.
  Probe own(const Probe& probe) const {
    return {(probe.point - origin) / unit, probe.value, probe.direction / unit,
            probe.laplacian / (unit * unit)};
  }
  // Takes probes in local coordinates.
  Vector apply(std::span<const Probe> probes) const;
  Answer evaluate(const Targets& targets) const;
  std::size_t bytes() const { return (shapes.size() + weights.size()) * sizeof(double); }
};

}  // namespace dtn
