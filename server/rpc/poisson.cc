#include <algorithm>
#include <utility>

#include "core/poisson/solve.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/query/accuracy.h"
#include "server/query/sources.h"
#include "server/rpc/handlers.h"
#include "server/wire/matrix.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

using Request = v1::SolvePoissonRequest;

std::shared_ptr<const Sites> sites_of(const Call& call, const OperatorSpec& spec,
                                      const Request& request) {
  const Index cases =
      std::max({request.source().expressions_size(), request.source().values().rows(),
                request.data().expressions_size(), request.data().values().rows()});
  if (!request.flux())
    return interior_sites_of(call, spec, request, cases * (request.gradient() ? 3 : 1));
  if (request.has_grid())
    throw ApiError(v1::REASON_BAD_REQUEST, "flux is given on the boundary, not on a grid");
  return flux_sites_of(call, spec, request);
}

// The request's formulas become part of the options, since a network solves that one problem.
std::vector<Answer> ask_rbf(Selection& selection, const Request& request,
                            std::span<const Targets> wanted, v1::SolvePoissonResponse& response) {
  const auto& [f, g] = std::tie(request.source().expressions(), request.data().expressions());
  if (request.source().has_values() || request.data().has_values() || f.size() > 1 ||
      g.size() > 1) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "an RBF network takes one formula for f and one for g; for samples or a batch, "
                   "use the lifting");
  }
  v1::TrainingOptions options = selection.spec().options;
  if (!f.empty()) options.mutable_rbf()->set_source(f[0]);
  if (!g.empty()) options.mutable_rbf()->set_elsewhere(g[0]);
  if (!request.data().conditions().empty())
    *options.mutable_rbf()->mutable_conditions() = request.data().conditions();
  selection.change(options);
  const auto& loaded = selection.loaded<LoadedRbf>();
  response.set_tolerance_missed(loaded.report.stop() != v1::TrainingReport::STOP_TOLERANCE_MET);
  std::vector<Answer> answers;
  for (const Targets& targets : wanted) answers.push_back(loaded.network.evaluate(targets));
  return answers;
}

std::vector<Answer> lift(const Call& call, Selection& selection, const Request& request,
                         const Sites& sites, std::span<const Targets> wanted) {
  selection.require(Query::kBeyondValuesAndFlux, "Poisson solutions");
  const SourceBatch sources(call, request.source(), selection.spec());
  const Batch batch(request.data(), selection.spec());
  const Index cases = std::max(sources.cases(), batch.cases());
  if (sources.cases() != batch.cases() && std::min(sources.cases(), batch.cases()) != 1) {
    throw ApiError(
        v1::REASON_BAD_DATA,
        "there are {} sources and {} cases of boundary data; give equally many, or one of either",
        sources.cases(), batch.cases());
  }
  require_within(cases, kMaxSourceCases, "cases");
  require_within(cases * sites.reply_size() * std::ssize(wanted), kMaxAnswerValues,
                 "values to return");
  select_conditions(selection, batch.conditions().list());
  if (!selection.trained()) {
    sources.require_finite();
    if (!batch.expressions().empty()) batch.at(selection.spec().nodes);
  }

  const bool sampled = sources.expressions().empty() || batch.expressions().empty();
  double tolerance = 0;
  std::optional<Lifting> only;
  const auto lifting = [&](Index j) {
    if (sources.cases() > 1) return sources.lift(j, tolerance);
    if (!only) only = sources.lift(0, tolerance);
    return *only;
  };
  PoissonSolution solution;
  const auto solve = [&] {
    const LoadedOperator& loaded = selection.loaded();
    require_room(loaded.op, 4 * cases);  // A lifting keeps its values on the boundary too.
    const double wanted_tolerance =
        lifting_tolerance(selection.spec().options) / lifting_gain(loaded.op);
    if (std::exchange(tolerance, wanted_tolerance) != wanted_tolerance) only.reset();
    solution = solve_poisson(loaded.op, batch.fit(loaded), cases, lifting, wanted);
    loaded.op.require_compatible(solution.fit, sampled);
    return solution.accuracy;
  };
  const auto refine = [&](double /*error*/) {
    const auto finer = solution.source_unresolved
                           ? std::nullopt
                           : finer_options(selection, batch, sources.expressions());
    if (finer)
      selection.refine(*finer,
                       fmt::format("case {} needs a finer operator", solution.worst_case + 1));
    return finer.has_value();
  };
  const auto advice = [&] {
    return fmt::format(
        "The {} of case {} cannot be resolved near {}, where it may jump, be singular or have too "
        "few samples; smooth it there, or ask for a looser tolerance",
        solution.source_unresolved ? "source" : "solution", solution.worst_case + 1,
        selection.domain().describe(solution.worst_point));
  };
  refine_to(tolerance_of(selection, sampled), {solve, refine, advice});
  return std::move(solution.answers);
}

}  // namespace

v1::SolvePoissonResponse handle(const Call& call, const Request& request) {
  Selection selection(call, request);
  as_plane(selection.body(), "a Poisson problem");
  const auto sites = sites_of(call, selection.spec(), request);
  std::vector<std::vector<Point>> directions{
      sites->directions(request.flux() ? Quantity::kFlux : Quantity::kValue)};
  if (request.gradient()) {
    directions.push_back(sites->directions(Quantity::kSlopeX));
    directions.push_back(sites->directions(Quantity::kSlopeY));
  }
  std::vector<Targets> wanted(directions.size());
  for (std::size_t k = 0; k < wanted.size(); ++k)
    wanted[k] = {.points = sites->points, .directions = directions[k]};

  v1::SolvePoissonResponse response;
  const std::vector<Answer> answers = selection.answers(Query::kTrainedPoissonProblem)
                                          ? ask_rbf(selection, request, wanted, response)
                                          : lift(call, selection, request, *sites, wanted);
  const Domain& domain = selection.domain();
  response.set_operator_name(selection.operator_name());
  *response.mutable_solution() = sites->write(domain, answers[0]);
  if (request.gradient()) {
    *response.mutable_gradient_x() = sites->write(domain, answers[1]);
    *response.mutable_gradient_y() = sites->write(domain, answers[2]);
  }
  if (!request.has_points())
    *response.mutable_points() =
        write_positions(domain, request.has_grid() ? sites->pixels : sites->positions);
  return response;
}

}  // namespace dtn::server
