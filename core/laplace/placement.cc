#include "core/laplace/placement.h"

#include "core/error.h"
#include "core/geometry/nodes.h"

namespace dtn {
namespace {

constexpr double kMostChargesForNodes = 4096;
// Beyond those that the shape asks for. Data that need more are refused in seconds, not minutes.
constexpr Index kSourcesForData = 12'000;

// One charge for each node, so that the operator resolves what samples there can carry.
std::vector<double> charges_for(const Domain& domain, std::span<const Place> nodes) {
  const double share = std::min(1.0, kMostChargesForNodes / static_cast<double>(nodes.size()));
  std::vector<double> charges;
  for (const std::vector<int>& loop : order_along_loops(domain, nodes)) {
    charges.push_back(std::max(kFewestCharges, share * static_cast<double>(loop.size())));
  }
  return charges;
}

struct Plan {
  Layout layout;
  Sources sources;
  Collocation collocation;
};

class Placement {
 public:
  Placement(const PlacementTask& task, const ProgressCallback& callback)
      : task_(task), callback_(callback), most_sources_(task.max_sources) {}

  Stop run(const std::function<FitEstimate(BoundaryFit)>& judge) {
    for (std::optional<Plan> plan = first_plan(); plan;) {
      ++progress_.round;
      progress_.sources = plan->sources.size();
      report(0);
      const FitEstimate estimate =
          judge(BoundaryFit::factorise(plan->sources, plan->collocation, task_.condition,
                                       [this](double done) { report(done); }));
      progress_.accuracy = std::min(progress_.accuracy, estimate.accuracy);
      if (estimate.accuracy <= task_.tolerance) return Stop::kToleranceMet;
      if (stalled(estimate)) return Stop::kNoProgress;
      plan = next_plan(*plan, estimate);
    }
    return Stop::kSizeLimit;
  }

 private:
  void report(double round_done);
  std::optional<Plan> within_limit(const Layout& layout) const;
  Plan first_plan();
  std::optional<Plan> next_plan(const Plan& last, const FitEstimate& estimate) const;
  bool stalled(const FitEstimate& estimate);

  const PlacementTask& task_;
  const ProgressCallback& callback_;
  Index most_sources_;
  TrainingProgress progress_;
  double milestone_ = kInfinity;
  int idle_rounds_ = 0;
};

void Placement::report(double round_done) {
  progress_.round_done = round_done;
  if (callback_ && !callback_(progress_)) throw Error(Fault::kCancelled, "training was stopped");
}

std::optional<Plan> Placement::within_limit(const Layout& layout) const {
  if (layout.size() > static_cast<double>(most_sources_)) return std::nullopt;
  Plan plan{.layout = layout, .sources = layout.sources(), .collocation = collocate(layout)};
  if (std::max(plan.sources.size(), std::ssize(plan.collocation.points) / 3) > most_sources_)
    return std::nullopt;
  return plan;
}

// Aims lower and lower until the layout fits.
Plan Placement::first_plan() {
  const std::vector<double> charges = charges_for(task_.domain, task_.nodes);
  for (double digits = std::max(4.0, -std::log10(task_.tolerance));; digits -= 0.5) {
    report(0);
    const Layout layout(task_.domain, task_.singularities, digits, charges,
                        static_cast<double>(task_.max_sources));
    if (std::optional<Plan> plain = within_limit(layout)) {
      most_sources_ = std::min(most_sources_, kSourcesForData + 3 * plain->sources.size());
      if (task_.details.empty()) return std::move(*plain);
      Layout detailed = layout;
      detailed.add(task_.details);
      return within_limit(detailed).value_or(std::move(*plain));
    }
    if (digits <= 2) {
      throw Error(Fault::kAccuracy,
                  "the shape needs more than the limit of {} sources, most densely near {}; {}",
                  task_.max_sources, task_.domain.describe(layout.most_crowded().point),
                  kShapeAdvice);
    }
  }
}

// Refines every patch that matters, or only the worst ones if the size limit is near.
std::optional<Plan> Placement::next_plan(const Plan& last, const FitEstimate& estimate) const {
  const double worst = estimate.indicators.maxCoeff();
  // Least squares spreads a little of a large misfit everywhere; that needs no refinement.
  const double least = std::clamp(task_.tolerance * 0.2, worst / 300, worst / 2);
  // A round at the size limit is too slow to be worth less than a digit.
  for (double bar = least; bar == least || bar < worst / 10; bar *= 3) {
    std::vector<MarkedPatch> marked;
    for (Index i = 0; const Patch& patch : last.collocation.patches) {
      const double indicator = estimate.indicators[i++];
      if (indicator <= bar) continue;
      marked.push_back({.middle = patch.middle,
                        .begin = patch.begin,
                        .end = patch.end,
                        .excess = indicator / task_.tolerance});
    }
    Layout layout = last.layout;
    if (!layout.refine(marked)) break;
    if (std::optional<Plan> plan = within_limit(layout)) return plan;
  }
  return std::nullopt;
}

// Unresolved data stay wrong for several rounds and then converge fast, so only a small error
// that will not fall counts as a stall: that is rounding.
bool Placement::stalled(const FitEstimate& estimate) {
  const bool gained = estimate.accuracy < milestone_ / 2;
  if (gained) milestone_ = estimate.accuracy;
  idle_rounds_ = gained ? 0 : idle_rounds_ + 1;
  return progress_.round == task_.max_rounds ||
         estimate.indicators.maxCoeff() < task_.tolerance / 100 ||
         idle_rounds_ >= (milestone_ < 1e-6 ? 3 : 6);
}

}  // namespace

Stop place_sources(const PlacementTask& task, const std::function<FitEstimate(BoundaryFit)>& judge,
                   const ProgressCallback& progress) {
  return Placement(task, progress).run(judge);
}

}  // namespace dtn
