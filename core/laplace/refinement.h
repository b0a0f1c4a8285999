// The loop of adaptive training: place sources, fit, refine where the fit is poor, and repeat. What
// is fitted, and how it is judged, is up to the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "core/laplace/collocation.h"
#include "core/linalg/least_squares.h"

namespace dtn {

inline constexpr Index kMaxSources = 5000;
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

struct Plan {
  Layout layout;
  Sources sources;
  Collocation collocation;
};

struct Grade {
  // The least tolerance that the fit meets.
  double accuracy = 0;
  // For each patch, the least tolerance that its own misfit allows; 0 if that is only rounding.
  Vector blame;
};

// Refers to the domain and the callback.
class Refinement {
 public:
  Refinement(const Domain& domain, double tolerance, Index max_sources, int max_rounds,
             const ProgressCallback& callback)
      : domain_(domain),
        tolerance_(tolerance),
        max_sources_(max_sources),
        max_rounds_(max_rounds),
        callback_(callback) {}

  // The first plan is to resolve these, if it can within the size limit.
  void start_with(std::vector<Detail> details) { details_ = std::move(details); }
  // Calls `attempt` on finer and finer plans, each with at least a charge for each node.
  Stop run(const std::vector<Singularity>& singularities, std::span<const Place> nodes,
           const std::function<Grade(const Plan&)>& attempt);

  // For use by `attempt`. Reports progress as it goes. `ridge` has the size of each column.
  LeastSquares factorise(Matrix system, const Vector& ridge);
  // Whether an attempt of this accuracy is the best so far.
  bool improves(double accuracy) const {
    return progress_.round == 1 || accuracy < progress_.accuracy;
  }
  int rounds() const { return progress_.round; }

 private:
  void report(double round_done);
  std::optional<Plan> within_limit(const Layout& layout) const;
  Plan first_plan(const std::vector<Singularity>& singularities, std::span<const Place> nodes);
  std::optional<Plan> next_plan(const Plan& last, const Grade& grade) const;
  bool stalled(const Grade& grade);

  const Domain& domain_;
  double tolerance_;
  Index max_sources_;
  int max_rounds_;
  const ProgressCallback& callback_;
  std::vector<Detail> details_;
  TrainingProgress progress_;
  double milestone_ = kInfinity;
  int idle_rounds_ = 0;
};

}  // namespace dtn
