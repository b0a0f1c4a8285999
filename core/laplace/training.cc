#include "core/laplace/training.h"

#include <chrono>

#include "core/data/breaks.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/probes.h"

namespace dtn {
namespace {

using Stop = TrainingReport::Stop;

constexpr int kMaxRounds = 25;
// Relative to each column's length. It keeps strengths bounded where sources are redundant.
constexpr double kRidge = 1e-14;
constexpr double kFewestCharges = 24;
constexpr double kMostChargesForNodes = 2048;
constexpr std::size_t kMaxBreaks = 256;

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

class Trainer {
 public:
  Trainer(std::shared_ptr<const Domain> domain, const TrainOptions& options,
          const ProgressCallback& callback)
      : domain_(std::move(domain)),
        options_(options),
        callback_(callback),
        tolerance_(options.tolerance.value_or(kDefaultTolerance)) {
    for (const std::string& text : options.resolve) expressions_.emplace_back(text);
  }

  Trained run(std::span<const Place> nodes) {
    const auto start = std::chrono::steady_clock::now();
    std::optional<Plan> plan = first_plan(nodes);
    std::optional<Operator> best;
    Verdict best_verdict;
    Stop stop = Stop::kToleranceMet;
    while (plan) {
      ++progress_.round;
      progress_.sources = plan->sources.size();
      Operator op = factorise(*plan);
      const Verdict verdict = probe(op, expressions_, options_.demands);
      if (!best || verdict.accuracy < progress_.accuracy) {
        best.emplace(std::move(op));
        best_verdict = verdict;
        progress_.accuracy = verdict.accuracy;
      }
      if (verdict.accuracy <= tolerance_) break;
      if (stalled(verdict)) {
        stop = Stop::kNoProgress;
        break;
      }
      plan = next_plan(*plan, verdict);
      if (!plan) stop = Stop::kSizeLimit;
    }
    require_accuracy(best_verdict, stop);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return {.op = std::move(*best),
            .report = {.stop = stop,
                       .value_error = best_verdict.value_error,
                       .flux_error = best_verdict.flux_error,
                       .worst_point = domain_->to_user(best_verdict.worst.point),
                       .rounds = progress_.round,
                       .seconds = elapsed.count()}};
  }

 private:
  void report(double round_done) {
    progress_.round_done = round_done;
    if (callback_ && !callback_(progress_)) throw Error(Fault::kCancelled, "training was stopped");
  }

  std::optional<Plan> within_limit(const Layout& layout) const {
    const Index most = options_.max_sources;
    if (layout.size() > static_cast<double>(most)) return std::nullopt;
    Plan plan{.layout = layout, .sources = layout.sources(), .collocation = collocate(layout)};
    const Index columns = plan.sources.size();
    if (columns > most || std::ssize(plan.collocation.points) * columns > 5 * most * most / 2) {
      return std::nullopt;
    }
    return plan;
  }

  // Aims lower and lower until the layout fits.
  Plan first_plan(std::span<const Place> nodes) {
    std::vector<Place> breaks;
    for (const Expression& expression : expressions_) {
      const std::vector<Place> found = find_breaks(*domain_, expression);
      breaks.insert(breaks.end(), found.begin(), found.end());
      if (found.size() > kMaxBreaks) {
        throw Error(Fault::kLimit,
                    "the expression {} has {} jumps or kinks on the boundary; the limit is {}",
                    expression.quoted(), found.size(), kMaxBreaks);
      }
    }
    const std::vector<Singularity> singularities = find_singularities(*domain_, breaks);
    const std::vector<double> charges = charges_for(*domain_, nodes);
    for (double digits = std::max(4.0, -std::log10(tolerance_));; digits -= 0.5) {
      report(0);
      const Layout layout(*domain_, singularities, digits, charges,
                          static_cast<double>(options_.max_sources));
      if (std::optional<Plan> plan = within_limit(layout)) return std::move(*plan);
      if (digits <= 2) {
        throw Error(Fault::kAccuracy,
                    "the shape needs more than the limit of {} sources, most densely near {}; {}",
                    options_.max_sources, domain_->describe(layout.most_crowded().point), kAdvice);
      }
    }
  }

  // Refines every patch that matters, or only the worst ones if the size limit is near.
  std::optional<Plan> next_plan(const Plan& last, const Verdict& verdict) const {
    const double worst = verdict.blame.maxCoeff();
    // Least squares spreads a little of a large misfit everywhere; that needs no refinement.
    const double least = std::clamp(tolerance_ * 0.5, worst / 300, worst / 2);
    // A round at the size limit is too slow to be worth less than a digit.
    for (double bar = least; bar == least || bar < worst / 10; bar *= 3) {
      std::vector<Complaint> complaints;
      for (Index i = 0; const Patch& patch : last.collocation.patches) {
        const double blame = verdict.blame[i++];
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

  Operator factorise(const Plan& plan) {
    report(0);
    Matrix system = plan.sources.rows({.points = points_of(plan.collocation.points)});
    const Vector ridge = kRidge * system.colwise().norm();
    system.array().colwise() *= plan.collocation.weights.array();
    LeastSquares factors =
        LeastSquares::factorise(std::move(system), ridge, [this](double done) { report(done); });
    return {
        domain_,
        {.sources = plan.sources, .collocation = plan.collocation, .factors = std::move(factors)}};
  }

  // Unresolved data stay wrong for several rounds and then converge fast, so only a small error
  // that will not fall counts as a stall: that is rounding.
  bool stalled(const Verdict& verdict) {
    const bool gained = verdict.accuracy < milestone_ / 2;
    if (gained) milestone_ = verdict.accuracy;
    idle_rounds_ = gained ? 0 : idle_rounds_ + 1;
    return progress_.round == kMaxRounds || verdict.blame.maxCoeff() < tolerance_ / 100 ||
           idle_rounds_ >= (milestone_ < 1e-6 ? 3 : 6);
  }

  void require_accuracy(const Verdict& verdict, Stop stop) const {
    const bool met =
        options_.tolerance
            ? std::max(verdict.value_error, verdict.flux_error / kFluxAllowance) <= tolerance_
            : verdict.value_error <= kWorstAcceptable;
    if (met) return;
    throw Error(
        Fault::kAccuracy,
        "training reached {:.1e} for values and {:.1e} for flux before {}, short of {}{:g}. "
        "The fit is worst near {}; {}{}",
        verdict.value_error, verdict.flux_error,
        stop == Stop::kSizeLimit ? "it hit the size limit" : "it stopped improving",
        options_.tolerance ? "the tolerance " : "", options_.tolerance.value_or(kWorstAcceptable),
        domain_->describe(verdict.worst.point),
        options_.tolerance ? "ask for a looser tolerance, or " : "", kAdvice);
  }

  static constexpr std::string_view kAdvice =
      "widen any narrow gap or sharp notch there, use fewer vertices, or give a traced outline as "
      "a spline (--smooth)";

  std::shared_ptr<const Domain> domain_;
  const TrainOptions& options_;
  const ProgressCallback& callback_;
  double tolerance_;
  std::vector<Expression> expressions_;
  TrainingProgress progress_;
  double milestone_ = kInfinity;
  int idle_rounds_ = 0;
};

}  // namespace

void TrainOptions::validate() const {
  if (tolerance && !(*tolerance >= 1e-13 && *tolerance <= 0.1)) {
    throw Error(Fault::kOptions, "the tolerance is {}; it must be from 1e-13 to 0.1", *tolerance);
  }
  if (resolve.size() > kMaxResolved) {
    throw Error(Fault::kLimit, "{} expressions are to be resolved; the limit is {}", resolve.size(),
                kMaxResolved);
  }
  for (const std::string& text : resolve) static_cast<void>(Expression(text));
}

Trained train(const std::shared_ptr<const Domain>& domain, std::span<const Place> nodes,
              const TrainOptions& options, const ProgressCallback& progress) {
  options.validate();
  return Trainer(domain, options, progress).run(nodes);
}

}  // namespace dtn
