#include "core/geometry/nodes.h"
#include "core/laplace/spectrum.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/query/accuracy.h"
#include "server/query/trig.h"
#include "server/rpc/handlers.h"
#include "server/rpc/solid_queries.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

v1::Matrix loop_points(const Domain& domain) {
  std::vector<Point> points;
  for (const Loop& loop : domain.loops()) points.push_back(loop.at(0).point);
  return write_points(domain, points);
}

v1::Matrix arc_lengths(std::span<const Place> places) {
  Matrix table(2, places.size());
  for (Index i = 0; const Place& place : places) table.col(i++) << place.loop, place.s;
  return write_columns(table);
}

// Relative to the largest eigenvalue.
double spectrum_accuracy(const Answer& answer, Index count) {
  if (answer.values.rows() < count) return kInfinity;
  return count == 1 ? 0 : answer.errors.maxCoeff() / answer.values.maxCoeff();
}

// An operator has at least one source for each node. Each try has twice as many as the last.
std::optional<v1::TrainingOptions> finer_for_spectrum(const Selection& selection, int count) {
  constexpr int kFewestPerEigenvalue = 2;
  constexpr int kMostPerEigenvalue = 8;
  const int asked = static_cast<int>(selection.asked().nodes.size());
  const int now = static_cast<int>(selection.spec().nodes.size());
  if (now >= std::min(kMaxNodes, std::max(2 * asked, kMostPerEigenvalue * count)))
    return default_instead(selection);
  int nodes = 2 * now;
  while (nodes < kFewestPerEigenvalue * count) nodes *= 2;
  v1::TrainingOptions finer = selection.spec().options;
  finer.set_node_count(std::min(kMaxNodes, nodes));
  return finer;
}

// The flux on every edge, as the query's data give it.
std::vector<Condition> flux_everywhere(const Domain& domain) {
  std::vector<Condition> conditions;
  for (const Loop& loop : domain.loops()) {
    for (const Side& side : sides_of(loop))
      conditions.push_back({domain.to_user(loop.at((side.begin + side.end) / 2).point), 0});
  }
  return conditions;
}

// Each column is the answer for data of size 1.
Answer dtn_matrix(const Call& call, Selection& selection, const Sites& sites, Quantity quantity) {
  const LoadedOperator& loaded = selection.loaded();
  const std::vector<Point> normals = sites.directions(quantity);
  const Targets targets{.points = sites.points, .directions = normals};
  Answer entries;
  const auto solve = [&] {
    entries = *call.cached(Key<Answer>(loaded.serial, sites.serial, quantity), [&] {
      return std::make_shared<Answer>(node_matrix(loaded.op, loaded.from_nodes, targets));
    });
    const Index size = entries.values.cols();
    if (loaded.has_network())
      entries = entries.replaced_by(loaded.network.apply(Matrix::Identity(size, size)));
    const Quality sizes{.data_size = column_sizes(entries.values),
                        .flux_size = Vector::Constant(size, 1 / loaded.op.domain().diameter())};
    return loaded.op.accuracy(sizes, targets, entries).maxCoeff();
  };
  const auto advice = [] {
    return "A column answers data that are 1 at one node alone, which no operator resolves well; "
           "leave out the tolerance, or use the trigonometric basis";
  };
  refine_to(tolerance_of(selection, /*lenient=*/true),
            {solve, [](double /*error*/) { return false; }, advice});
  return entries;
}

}  // namespace

v1::EvaluateInteriorResponse handle(const Call& call, const v1::EvaluateInteriorRequest& request) {
  Selection selection(call, request);
  if (selection.answers(Query::kLaplaceOnSolid)) return on_solid(call, selection, request);
  selection.require(Query::kValuesAndFlux, "values");
  const Batch batch(request.data(), selection.spec());
  const auto sites = interior_sites_of(call, selection.spec(), request,
                                       batch.cases() * (request.gradient() ? 3 : 1));
  if (request.gradient()) selection.require(Query::kBeyondValuesAndFlux, "gradients");
  fix_outputs(selection, *sites, Quantity::kValue);

  v1::EvaluateInteriorResponse response;
  solve_accurately(call, selection, batch, *sites, [&](Solution& solution) {
    const auto field = [&](Quantity quantity) {
      return sites->write(selection.body(), solution.answer(quantity));
    };
    *response.mutable_solution() = field(Quantity::kValue);
    if (!request.gradient()) return;
    *response.mutable_gradient_x() = field(Quantity::kSlopeX);
    *response.mutable_gradient_y() = field(Quantity::kSlopeY);
  });
  if (request.has_grid())
    *response.mutable_points() = write_positions(selection.body(), sites->pixels);
  response.set_operator_name(selection.operator_name());
  return response;
}

v1::ApplyDtnResponse handle(const Call& call, const v1::ApplyDtnRequest& request) {
  Selection selection(call, request);
  if (selection.answers(Query::kLaplaceOnSolid)) return on_solid(call, selection, request);
  selection.require(Query::kValuesAndFlux, "values");
  const Batch batch(request.data(), selection.spec());
  const auto sites = flux_sites_of(call, selection.spec(), request);
  require_within(batch.cases() * sites->reply_size(), kMaxAnswerValues, "values to return");
  const int window = request.smoothing_window();
  if (window != 0 && (window < 5 || window > 101 || window % 2 == 0)) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "the smoothing window is {}; it must be odd, and from 5 to 101", window);
  }
  if (request.loop_totals()) selection.require(Query::kBeyondValuesAndFlux, "totals");
  fix_outputs(selection, *sites, Quantity::kFlux);

  v1::ApplyDtnResponse response;
  solve_accurately(call, selection, batch, *sites, [&](Solution& solution) {
    *response.mutable_flux() =
        sites->write(selection.body(), solution.answer(Quantity::kFlux, window));
    if (!request.loop_totals()) return;
    *response.mutable_loop_totals() = write_field(solution.loop_totals());
    *response.mutable_loop_points() = loop_points(selection.domain());
  });
  if (request.arc_lengths()) *response.mutable_arc_lengths() = arc_lengths(sites->places);
  response.set_operator_name(selection.operator_name());
  return response;
}

v1::GetDtnMatrixResponse handle(const Call& call, const v1::GetDtnMatrixRequest& request) {
  Selection selection(call, request);
  if (request.factors() &&
      selection.spec().options.network().width_case() == v1::NetworkOptions::WIDTH_NOT_SET) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "only a network of low rank has factors; give a method and a rank");
  }
  const bool inverse = request.neumann_to_dirichlet();
  if (inverse) {
    as_plane(selection.body(), "the Neumann-to-Dirichlet matrix");
    selection.require(Query::kBeyondValuesAndFlux, "the Neumann-to-Dirichlet matrix");
  }
  if (selection.answers(Query::kLaplaceOnSolid)) return on_solid(call, selection, request);
  selection.require(Query::kValuesAndFlux, "a matrix");
  select_conditions(selection,
                    inverse ? flux_everywhere(selection.domain()) : std::vector<Condition>());
  v1::GetDtnMatrixResponse response;
  if (request.has_trig()) {
    if (request.has_points() || request.factors() || inverse)
      throw ApiError(v1::REASON_BAD_REQUEST,
                     "a trigonometric matrix has no points, factors or inverse");
    return trig_matrix(call, selection, request.trig());
  }
  const auto sites = flux_sites_of(call, selection.spec(), request);
  require_within(std::ssize(selection.spec().nodes) * sites->reply_size(), kMaxAnswerValues,
                 "values to return");
  fix_outputs(selection, *sites, Quantity::kFlux);

  const LoadedOperator& loaded = selection.loaded();
  response.set_operator_name(selection.operator_name());
  const Answer entries =
      dtn_matrix(call, selection, *sites, inverse ? Quantity::kValue : Quantity::kFlux);
  if (request.factors()) {
    *response.mutable_left() = write_columns(loaded.network.factors.back().transpose());
    *response.mutable_right() = write_columns(loaded.network.factors.front().transpose());
  } else {
    *response.mutable_matrix() =
        write_field(Answer{entries.values.transpose(), entries.errors.transpose()});
  }
  return response;
}

v1::GetSpectrumResponse handle(const Call& call, const v1::GetSpectrumRequest& request) {
  const int count = request.count();
  if (count < 1)
    throw ApiError(v1::REASON_BAD_REQUEST, "the count is {}; it must be at least 1", count);
  require_within(count, kMaxEigenvalues, "eigenvalues");

  Selection selection(call, request);
  selection.require(Query::kBeyondValuesAndFlux, "a spectrum");
  if (selection.answers(Query::kLaplaceOnSolid)) return on_solid(call, selection, request);
  select_conditions(selection, {});
  v1::GetSpectrumResponse response;
  double best = kInfinity;  // Rounding can leave a finer operator's estimates the larger.
  const auto solve = [&] {
    const Answer answer = spectrum(selection.loaded().op, count);
    if (const double accuracy = spectrum_accuracy(answer, count); accuracy < best) {
      best = accuracy;
      response.set_operator_name(selection.operator_name());
      *response.mutable_eigenvalues() = write_field(answer);
    }
    return best;
  };
  const auto refine = [&](double /*error*/) {
    const auto finer = finer_for_spectrum(selection, count);
    if (finer) selection.refine(*finer, fmt::format("{} eigenvalues need a finer operator", count));
    return finer.has_value();
  };
  const auto advice = [] { return "Ask for fewer eigenvalues, or for a looser tolerance"; };
  refine_to(tolerance_of(selection), {solve, refine, advice});
  return response;
}

}  // namespace dtn::server
