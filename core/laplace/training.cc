#include "core/laplace/training.h"

#include "core/data/survey.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

constexpr int kMaxRounds = 25;
constexpr Index kCostlyRound = 1200;  // Sources.
constexpr std::size_t kMaxBreaks = 256;
// Close points weigh more for the sake of flux. Where the data have made them close, flux is large
// in proportion, and heavier rows would only spread the data's rounding over the whole boundary.
constexpr double kHeaviestForFeatures = 100;

void require_few_breaks(const Domain& domain, const Expression& expression, const Survey& found) {
  if (found.breaks.size() > kMaxBreaks) {
    throw Error(Fault::kLimit,
                "the expression {} has {} jumps or kinks on the boundary; the limit is {}",
                expression.quoted(), found.breaks.size(), kMaxBreaks);
  }
  if (found.unresolved > kWorstAcceptable * found.size) {
    throw Error(Fault::kLimit,
                "the expression {} has too many jumps, kinks or oscillations near {}; the limit is "
                "{} jumps or kinks. If it compares along an edge, leave a margin, as in y < 1e-9",
                expression.quoted(), domain.describe(found.unresolved_point), kMaxBreaks);
  }
}

// Where nodes are closer together than on the rest of their loop.
std::vector<Detail> clusters(const Domain& domain, std::span<const Place> nodes) {
  constexpr int kGaps = 8;
  std::vector<Detail> details;
  for (int index = 0; const std::vector<int>& order : order_along_loops(domain, nodes)) {
    const Loop& loop = domain.loops()[index];
    const double mean = loop.length() / static_cast<double>(order.size());
    for (std::size_t k = 0; k < order.size() && order.size() > kGaps; ++k) {
      const double begin = nodes[order[k]].s;
      const double span = loop.wrapped(nodes[order[(k + kGaps) % order.size()]].s - begin);
      if (span < 0.75 * kGaps * mean) details.push_back({index, begin, begin + span, span / kGaps});
    }
    ++index;
  }
  return details;
}

bool acceptable(const TrainOptions& options, const Verdict& verdict) {
  if (!options.tolerance) return verdict.value_error <= kWorstAcceptable;
  return std::max(verdict.value_error, verdict.flux_error / kFluxAllowance) <= *options.tolerance;
}

void require_accuracy(const Domain& domain, const TrainOptions& options, const Verdict& verdict,
                      Stop stop) {
  if (acceptable(options, verdict)) return;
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
  const Conditions conditions(*domain, options.conditions);
  std::vector<Expression> expressions(options.resolve.begin(), options.resolve.end());
  if (expressions.empty() && !conditions.homogeneous()) expressions.emplace_back("0");
  UserData user{.expressions = std::bind_front(&Conditions::right_side, &conditions, expressions),
                .demands = options.demands};
  std::vector<Survey::Break> breaks;
  std::vector<Detail> details = clusters(*domain, nodes);
  for (const Expression& expression : expressions) {
    const Survey& found = user.surveys.emplace_back(conditions.survey(expression));
    require_few_breaks(*domain, expression, found);
    breaks.insert(breaks.end(), found.breaks.begin(), found.breaks.end());
    details.insert(details.end(), found.details.begin(), found.details.end());
  }

  details.insert(details.end(), options.details.begin(), options.details.end());
  std::vector<Place> weak_breaks;
  for (const Demand& demand : options.demands)
    weak_breaks.insert(weak_breaks.end(), demand.weak_breaks.begin(), demand.weak_breaks.end());
  PlacementTask task{
      .domain = *domain,
      .condition = conditions.left_side(),
      .singularities = find_singularities(*domain, breaks, conditions.left_side(), weak_breaks),
      .nodes = nodes,
      .details = details,
      .tolerance = options.tolerance.value_or(kDefaultTolerance),
      .max_sources = options.max_sources,
      .max_rounds = kMaxRounds};
  const bool has_layers = std::ranges::any_of(
      task.singularities, [](const Singularity& one) { return one.innermost > 0; });
  if (!breaks.empty() || !details.empty() || has_layers)
    task.condition.heaviest_weight = kHeaviestForFeatures;

  // A large fit is not kept while a finer one is made, but factorised again if it stays the best.
  std::optional<Operator> met;
  std::pair<Sources, Collocation> best;
  Verdict best_verdict;
  int rounds = 0;
  const auto judge = [&](BoundaryFit fit) {
    Operator op(domain, std::move(fit));
    Verdict verdict = probe(op, user);
    // Data that no source suits converge so slowly that costly rounds would gain next to nothing.
    const bool futile = !options.tolerance && rounds > 0 &&
                        op.model().sources.size() > kCostlyRound &&
                        best_verdict.estimate.accuracy <= kWorstAcceptable &&
                        verdict.estimate.accuracy > best_verdict.estimate.accuracy / 2;
    if (rounds++ == 0 || verdict.estimate.accuracy < best_verdict.estimate.accuracy) {
      best = {op.model().sources, op.model().collocation};
      best_verdict = verdict;
      if (verdict.estimate.accuracy <= task.tolerance) met.emplace(std::move(op));
    }
    if (futile) verdict.estimate.indicators.setZero();
    return verdict.estimate;
  };
  Stop stop = place_sources(task, judge, progress);
  // A modest start can stall short of a tolerance that the default one passes on its way.
  if (options.tolerance > kDefaultTolerance && !acceptable(options, best_verdict)) {
    task.tolerance = kDefaultTolerance;
    stop = place_sources(task, judge, progress);
    if (best_verdict.estimate.accuracy <= *options.tolerance) stop = Stop::kToleranceMet;
  }
  require_accuracy(*domain, options, best_verdict, stop);
  return {
      .op = met ? std::move(*met)
                : Operator(domain, BoundaryFit::factorise(best.first, best.second, task.condition)),
      .report = {.stop = stop,
                 .value_error = best_verdict.value_error,
                 .flux_error = best_verdict.flux_error,
                 .worst_point = domain->to_user(best_verdict.worst.point),
                 .rounds = rounds,
                 .seconds = stopwatch.seconds()}};
}

}  // namespace dtn
