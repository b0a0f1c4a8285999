// The adaptive method and the networks, on a solid. Cells stand in for the adaptive method's
// sources.

#include "core/cells/solid_grid.h"
#include "core/laplace/solid/dirichlet.h"
#include "core/learned/network/solid_examples.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/methods/loaded.h"
#include "server/wire/matrix.h"
#include "server/wire/network.h"
#include "server/wire/options.h"
#include "server/wire/report.h"

namespace dtn::server {
namespace {

// How much further off the sources are of the second fit, from which a matrix's errors are told.
constexpr double kTwinRemoteness = 1.6;

std::vector<Position> points_in(const v1::Matrix& message) {
  return read_positions(message, 3, "points", kMaxNodes);
}

SurfaceNodes nodes_of(const OperatorSpec& spec) {
  return spec.options.has_node_count()
             ? even_nodes(spec.solid(), spec.options.node_count())
             : given_nodes(spec.solid(), points_in(spec.options.node_points()));
}

// Empty for the nodes.
SurfaceNodes outputs_of(const OperatorSpec& spec) {
  const v1::NetworkOptions& network = spec.options.network();
  if (network.has_value_points())
    return {locate_inside(spec.solid(), points_in(network.value_points()))};
  if (!network.has_flux_points()) return {};
  return locate_on_boundary(spec.solid(), points_in(network.flux_points()), "point");
}

void validate_solid(const OperatorSpec& spec) {
  if (spec.options.has_node_points())
    locate_on_boundary(spec.solid(), points_in(spec.options.node_points()), "node");
}

void validate_solid_network(const OperatorSpec& spec) {
  validate_solid(spec);
  if (spec.options.network().has_depth()) as_plane(*spec.body, "a depth");
  const Index inputs = read_resolution(spec.options).nodes;
  const Index outputs = std::ssize(outputs_of(spec).points);
  read_network_options(spec.options).validate(inputs, outputs > 0 ? outputs : inputs, false);
}

// The grid resolves quadratic data that are not harmonic.
std::pair<SolidModel, v1::TrainingReport> train_grid(const OperatorSpec& spec) {
  const Stopwatch stopwatch;
  const Solid& solid = spec.solid();
  SolidModel model{.grid = grid_over(solid, nullptr), .nodes = nodes_of(spec)};
  const auto probes = [&](std::span<const Position> points) -> Matrix {
    return Matrix::NullaryExpr(std::ssize(points), 3, [&](Index i, Index axis) {
      return std::pow((points[i] - solid.extent().center())[axis], 2);
    });
  };
  const std::optional<double> tolerance = read_train_options(spec.options).tolerance;
  const double aim = energy_aim(tolerance.value_or(kRoughTolerance));
  const SolidHarmonics solved(solid, model.grid, {probes}, aim, tolerance);
  const double error = solved.approximation().error();
  const TrainingReport report{.stop = error > aim ? Stop::kNoProgress : Stop::kToleranceMet,
                              .value_error = error / energy_aim(1),
                              .flux_error = std::sqrt(error),
                              .seconds = stopwatch.seconds()};
  return {std::move(model), write_report(report, solved.approximation().space->size())};
}

TrainingResult run_solid(const OperatorSpec& spec, const Tell& /*tell*/) {
  const auto [model, report] = train_grid(spec);
  return {.report = report, .model = encode_solid(model)};
}

TrainingResult run_solid_network(const OperatorSpec& spec, const Tell& tell) {
  auto [model, report] = train_grid(spec);
  const Stopwatch stopwatch;
  const SurfaceNodes& nodes = model.nodes;
  const SurfaceNodes given = outputs_of(spec);
  const auto learn = [&](const NetworkOptions& options, double remoteness) {
    return train_network(make_dataset(spec.solid(), nodes, given.points.empty() ? nodes : given,
                                      options.examples, options.scale_examples, remoteness),
                         options, [&](double done, const std::vector<Loss>& curve) {
                           tell(write_progress(done, curve));
                         });
  };
  const NetworkOptions options = read_network_options(spec.options);
  const TrainedNetwork learned = learn(options, 1);
  const Matrix identity = Matrix::Identity(nodes.weights.size(), nodes.weights.size());
  model.network = learned.network;
  model.entry_errors =
      (learned.network.apply(identity) -
       learn({.examples = options.examples}, kTwinRemoteness).network.factors.front())
          .cwiseAbs();
  *report.mutable_network() = write_report(learned, stopwatch.seconds());
  report.set_seconds(report.seconds() + report.network().seconds());
  return {.report = report, .model = encode_solid(model)};
}

std::shared_ptr<Loaded> load_solid(const OperatorSpec& /*spec*/, const std::string& model) {
  return std::make_shared<LoadedSolid>(decode_solid(model));
}

}  // namespace

const Method kSolidAdaptiveMethod{.answers = {Query::kLaplaceOnSolid, Query::kBeyondValuesAndFlux},
                                  .refusal = "an operator without electrodes does not give {}",
                                  .validate = validate_solid,
                                  .train = run_solid,
                                  .load = load_solid};
const Method kSolidNetworkMethod{
    .answers = {Query::kLaplaceOnSolid},
    .refusal = "a network gives harmonic values and flux, but not {}; use the adaptive method",
    .validate = validate_solid_network,
    .train = run_solid_network,
    .load = load_solid,
    .fix_outputs = fix_network_outputs};

}  // namespace dtn::server
