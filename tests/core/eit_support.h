// Forward models for the tests of `core`.
#pragma once

#include "core/eit/boundary/boundary_model.h"
#include "core/eit/boundary/training.h"
#include "tests/core/support.h"

namespace dtn {

// With evenly spaced electrodes. It trains whatever operators it needs.
inline std::unique_ptr<ForwardModel> boundary_model(const Shape& shape, int count, double width) {
  const auto domain = std::make_shared<const Domain>(shape);
  const auto electrodes =
      place_electrodes(*domain, even_electrodes(*domain, count, width, {}, false));
  const auto trained = [=](const Resolution& resolution) {
    const auto& [nodes, parts, details] = resolution;
    return train_electrodes(domain, electrodes, parts, even_nodes(*domain, nodes), details, {}).op;
  };
  const Resolution first{.nodes = 256};
  return std::make_unique<BoundaryModel>(trained(first), first, trained);
}

inline Medium medium_with(const ForwardModel& model, Complex zeta, const std::vector<Curve>& curves,
                          const std::vector<Complex>& conductivities) {
  const auto inclusions = std::make_shared<Inclusions>(model.domain(), curves, model.electrodes());
  return {.zeta = ComplexVector::Constant(std::ssize(model.electrode_sizes()), zeta),
          .inclusions = inclusions,
          .conductivities = ComplexVector::Map(conductivities.data(), std::ssize(conductivities))};
}

inline Protocol pair_scan(const ForwardModel& model, const PairScan& scan = {}) {
  Protocol protocol = Protocol::of_pairs(scan, static_cast<int>(model.electrode_sizes().size()));
  protocol.ground(model.electrode_sizes());
  return protocol;
}

}  // namespace dtn
