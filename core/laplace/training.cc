#include "core/laplace/training.h"

#include "core/data/breaks.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

constexpr int kMaxRounds = 25;
constexpr std::size_t kMaxBreaks = 256;

std::vector<Place> all_breaks(const Domain& domain, std::span<const Expression> expressions) {
  std::vector<Place> breaks;
  for (const Expression& expression : expressions) {
    const std::vector<Place> found = find_breaks(domain, expression);
    breaks.insert(breaks.end(), found.begin(), found.end());
    if (found.size() > kMaxBreaks) {
      throw Error(Fault::kLimit,
                  "the expression {} has {} jumps or kinks on the boundary; the limit is {}",
                  expression.quoted(), found.size(), kMaxBreaks);
    }
  }
  return breaks;
}

Operator::Model factorise(Refinement& refinement, const Plan& plan) {
  Matrix system = plan.sources.rows({.points = points_of(plan.collocation.points)});
  const Vector sizes = system.colwise().norm();
  system.array().colwise() *= plan.collocation.weights.array();
  return {.sources = plan.sources,
          .collocation = plan.collocation,
          .factors = refinement.factorise(std::move(system), sizes)};
}

void require_accuracy(const Domain& domain, const TrainOptions& options, const Verdict& verdict,
                      Stop stop) {
  const bool met =
      options.tolerance
          ? std::max(verdict.value_error, verdict.flux_error / kFluxAllowance) <= *options.tolerance
          : verdict.value_error <= kWorstAcceptable;
  if (met) return;
  throw Error(Fault::kAccuracy,
              "training reached {:.1e} for values and {:.1e} for flux before {}, short of {}{:g}. "
              "The fit is worst near {}; {}{}",
              verdict.value_error, verdict.flux_error,
              stop == Stop::kSizeLimit ? "it hit the size limit" : "it stopped improving",
              options.tolerance ? "the tolerance " : "",
              options.tolerance.value_or(kWorstAcceptable), domain.describe(verdict.worst.point),
              options.tolerance ? "ask for a looser tolerance, or " : "", kShapeAdvice);
}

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
  const Stopwatch stopwatch;
  const std::vector<Expression> expressions(options.resolve.begin(), options.resolve.end());
  Refinement refinement(*domain, options.tolerance.value_or(kDefaultTolerance), options.max_sources,
                        kMaxRounds, progress);
  std::optional<Operator> best;
  Verdict best_verdict;
  const Stop stop = refinement.run(
      find_singularities(*domain, all_breaks(*domain, expressions)), nodes, [&](const Plan& plan) {
        Operator op(domain, factorise(refinement, plan));
        const Verdict verdict = probe(op, expressions, options.demands);
        if (refinement.improves(verdict.grade.accuracy)) {
          best.emplace(std::move(op));
          best_verdict = verdict;
        }
        return verdict.grade;
      });
  require_accuracy(*domain, options, best_verdict, stop);
  return {.op = std::move(*best),
          .report = {.stop = stop,
                     .value_error = best_verdict.value_error,
                     .flux_error = best_verdict.flux_error,
                     .worst_point = domain->to_user(best_verdict.worst.point),
                     .rounds = refinement.rounds(),
                     .seconds = stopwatch.seconds()}};
}

}  // namespace dtn
