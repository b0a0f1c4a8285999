// Trains an RBF network on a boundary-value problem: weights, centres and widths together minimise
//   Σ (Δu - f)² over interior samples + penalty Σ (Bu - g)² over boundary samples.
// Lengths are in sides of the domain's bounding square, and data in units of their largest value.
// See docs/theory.md#the-learned-methods.
#pragma once

#include <cstdint>
#include <optional>

#include "core/learned/rbf/audit.h"
#include "core/learned/rbf/trust_region.h"

namespace dtn {

struct RbfOptions {
  Basis basis = Basis::kGaussian;
  int neurons = 64;
  // Centres start in the bounding square widened by `margin` on each side. On a grid, widths start
  // equal and weights at zero; otherwise all three are random, with widths from 0.6 to 1.2 times
  // `width`.
  bool random_start = false;
  double margin = 0.2;
  double width = 0.5;

  // By default, ten and four for each neuron.
  std::optional<int> interior_samples;
  std::optional<int> boundary_samples;
  double penalty = 100;
  std::uint64_t seed = 0;

  // Solves for the best weights at every step (variable projection), which gains about two digits.
  bool eliminate_weights = true;
  TrustRegionOptions trust_region;

  void validate() const;
};

struct TrainedRbf {
  RbfNetwork network;
  Audit audit;
  std::vector<double> losses;  // After each iteration.
};

// `progress` hears the losses so far, and may throw to stop.
TrainedRbf train_rbf(const Region& region, const MixedProblem& problem, const RbfOptions& options,
                     const std::function<void(const std::vector<double>&)>& progress = {});

}  // namespace dtn
