// Adaptive placement of sources: fit, estimate, mark the patches whose indicators are large, refine
// them, and repeat (docs/theory.md#placing-the-sources). How a fit is judged is up to the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "core/laplace/boundary_fit.h"

namespace dtn {

// An operator takes about 18 KiB for each.
inline constexpr Index kMaxSources = 110'000;
inline constexpr std::string_view kShapeAdvice =
    "widen any narrow gap or sharp notch there, use fewer vertices, or give a traced outline as a "
    "spline (--smooth)";

struct TrainingProgress {
  int round = 0;
  Index sources = 0;
  double round_done = 0;        // From 0 to 1.
  double accuracy = kInfinity;  // The best so far, on the scale of the tolerance.
};

// Hears of progress many times a round. Returns false to stop the training.
using ProgressCallback = std::function<bool(const TrainingProgress&)>;

enum class Stop : std::uint8_t { kToleranceMet, kSizeLimit, kNoProgress };

struct FitEstimate {
  // The least tolerance that the fit meets.
  double accuracy = 0;
  // For each patch, the least tolerance that its own misfit allows; 0 if that is only rounding.
  Vector indicators;
};

struct PlacementTask {
  const Domain& domain;
  BoundaryCondition condition;
  std::vector<Singularity> singularities;
  // There is at least a source for each node, and closer ones at the details if they fit the limit.
  std::span<const Place> nodes;
  std::vector<Detail> details;
  double tolerance = 0;
  Index max_sources = kMaxSources;
  int max_rounds = 0;
};

// Gives `judge` finer and finer fits. It keeps the one that it finds best.
Stop place_sources(const PlacementTask& task, const std::function<FitEstimate(BoundaryFit)>& judge,
                   const ProgressCallback& progress);

}  // namespace dtn
