#include "core/laplace/refinement.h"

#include "core/error.h"
#include "core/geometry/nodes.h"

namespace dtn {
namespace {

// Relative to each column's length. It keeps strengths bounded where sources are redundant.
constexpr double kRidge = 1e-14;
constexpr double kFewestCharges = 24;
constexpr double kMostChargesForNodes = 2048;

// One charge for each node, so that the operator resolves what samples there can carry.
std::vector<double> charges_for(const Domain& domain, std::span<const Place> nodes) {
  const double share = std::min(1.0, kMostChargesForNodes / static_cast<double>(nodes.size()));
  std::vector<double> charges;
  for (const std::vector<int>& loop : order_along_loops(domain, nodes)) {
    charges.push_back(std::max(kFewestCharges, share * static_cast<double>(loop.size())));
  }
  return charges;
}

}  // namespace

Stop Refinement::run(const std::vector<Singularity>& singularities, std::span<const Place> nodes,
                     const std::function<Grade(const Plan&)>& attempt) {
  for (std::optional<Plan> plan = first_plan(singularities, nodes); plan;) {
    ++progress_.round;
    progress_.sources = plan->sources.size();
    report(0);
    const Grade grade = attempt(*plan);
    progress_.accuracy = std::min(progress_.accuracy, grade.accuracy);
    if (grade.accuracy <= tolerance_) return Stop::kToleranceMet;
    if (stalled(grade)) return Stop::kNoProgress;
    plan = next_plan(*plan, grade);
  }
  return Stop::kSizeLimit;
}

LeastSquares Refinement::factorise(Matrix system, const Vector& ridge) {
  return LeastSquares::factorise(std::move(system), kRidge * ridge,
                                 [this](double done) { report(done); });
}

void Refinement::report(double round_done) {
  progress_.round_done = round_done;
  if (callback_ && !callback_(progress_)) throw Error(Fault::kCancelled, "training was stopped");
}

std::optional<Plan> Refinement::within_limit(const Layout& layout) const {
  const Index most = max_sources_;
  if (layout.size() > static_cast<double>(most)) return std::nullopt;
  Plan plan{.layout = layout, .sources = layout.sources(), .collocation = collocate(layout)};
  const Index columns = plan.sources.size();
  if (columns > most || std::ssize(plan.collocation.points) * columns > 5 * most * most / 2) {
    return std::nullopt;
  }
  return plan;
}

// Aims lower and lower until the layout fits.
Plan Refinement::first_plan(const std::vector<Singularity>& singularities,
                            std::span<const Place> nodes) {
  const std::vector<double> charges = charges_for(domain_, nodes);
  for (double digits = std::max(4.0, -std::log10(tolerance_));; digits -= 0.5) {
    report(0);
    const Layout layout(domain_, singularities, digits, charges, static_cast<double>(max_sources_));
    if (!details_.empty()) {
      Layout detailed = layout;
      detailed.add(details_);
      if (std::optional<Plan> plan = within_limit(detailed)) return std::move(*plan);
    }
    if (std::optional<Plan> plan = within_limit(layout)) return std::move(*plan);
    if (digits <= 2) {
      throw Error(Fault::kAccuracy,
                  "the shape needs more than the limit of {} sources, most densely near {}; {}",
                  max_sources_, domain_.describe(layout.most_crowded().point), kShapeAdvice);
    }
  }
}

// Refines every patch that matters, or only the worst ones if the size limit is near.
std::optional<Plan> Refinement::next_plan(const Plan& last, const Grade& grade) const {
  const double worst = grade.blame.maxCoeff();
  // Least squares spreads a little of a large misfit everywhere; that needs no refinement.
  const double least = std::clamp(tolerance_ * 0.5, worst / 300, worst / 2);
  // A round at the size limit is too slow to be worth less than a digit.
  for (double bar = least; bar == least || bar < worst / 10; bar *= 3) {
    std::vector<Complaint> complaints;
    for (Index i = 0; const Patch& patch : last.collocation.patches) {
      const double blame = grade.blame[i++];
      if (blame <= bar) continue;
      complaints.push_back({.middle = patch.middle,
                            .begin = patch.begin,
                            .end = patch.end,
                            .excess = blame / tolerance_});
    }
    Layout layout = last.layout;
    if (!layout.refine(complaints)) break;
    if (std::optional<Plan> plan = within_limit(layout)) return plan;
  }
  return std::nullopt;
}

// Unresolved data stay wrong for several rounds and then converge fast, so only a small error
// that will not fall counts as a stall: that is rounding.
bool Refinement::stalled(const Grade& grade) {
  const bool gained = grade.accuracy < milestone_ / 2;
  if (gained) milestone_ = grade.accuracy;
  idle_rounds_ = gained ? 0 : idle_rounds_ + 1;
  return progress_.round == max_rounds_ || grade.blame.maxCoeff() < tolerance_ / 100 ||
         idle_rounds_ >= (milestone_ < 1e-6 ? 3 : 6);
}

}  // namespace dtn
