// The adaptive method.
// See docs/theory.md#placing-the-sources.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/laplace/conditions.h"
#include "core/laplace/operator.h"
#include "core/laplace/probes.h"
#include "core/numerics/refinement.h"

namespace dtn {

inline constexpr double kDefaultTolerance = 1e-8;

struct TrainOptions {
  static constexpr int kMaxResolved = 256;

  // The error allowed in values, relative to the data's size. Flux is allowed kFluxAllowance times
  // as much, relative to its own. If given, it is met or training fails.
  std::optional<double> tolerance;
  // Expressions that the operator should resolve, beyond the smooth data that it always does.
  std::vector<std::string> resolve;
  // On single edges. Their formulas are resolved too.
  std::vector<Condition> conditions;
  std::vector<Demand> demands;
  std::vector<Detail> details;
  // The size limit, which bounds memory and time.
  Index max_sources = kMaxSources;

  void validate() const;
};

struct TrainingReport {
  Stop stop = Stop::kToleranceMet;
  // Estimated on the probes, and relative to the sizes of their data and their flux.
  double value_error = 0;
  double flux_error = 0;
  Point worst_point;  // In the user's coordinates.
  int rounds = 0;
  double seconds = 0;
};

struct Trained {
  Operator op;
  TrainingReport report;
};

// The operator also resolves whatever samples at `nodes` can carry.
Trained train(const std::shared_ptr<const Domain>& domain, std::span<const Place> nodes,
              const TrainOptions& options, const ProgressCallback& progress = {});

}  // namespace dtn
