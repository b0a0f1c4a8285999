// The adaptive method, and the networks on fixed nodes.

#include "core/poisson/formula_source.h"
#include "core/poisson/solve.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/methods/loaded.h"
#include "server/methods/stored.h"
#include "server/wire/conditions.h"
#include "server/wire/matrix.h"
#include "server/wire/network.h"
#include "server/wire/options.h"
#include "server/wire/report.h"

namespace dtn::server {
namespace {

constexpr int kExamplesPerNode = 10;

void fill_in_adam(v1::TrainingOptions& options, int /*dimension*/) {
  v1::AdamOptions& adam = *options.mutable_adam();
  const AdamOptions usual;
  if (!adam.has_learning_rate()) adam.set_learning_rate(usual.learning_rate);
  if (!adam.has_batch_size()) adam.set_batch_size(usual.batch_size);
  if (!adam.has_epochs()) adam.set_epochs(usual.epochs);
  if (adam.has_kernel_size() && adam.local_layers() == 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "a kernel size needs locally connected layers");
  }
  if (!adam.has_kernel_size() && adam.local_layers() != 0)
    adam.set_kernel_size(NetworkOptions().kernel_size);
}

void clear_adam(v1::TrainingOptions& options) {
  if (options.adam().ByteSizeLong() > 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "the settings {{{}}} are for the method adam alone",
                   options.adam().ShortDebugString());
  }
  options.clear_adam();
}

void fill_in_network(v1::TrainingOptions& options, int dimension) {
  v1::NetworkOptions& network = *options.mutable_network();
  if (!network.has_sources()) {
    network.set_sources(std::max(static_cast<int>(NetworkOptions().examples),
                                 kExamplesPerNode * read_resolution(options).nodes));
  }
  if (network.outputs_case() != v1::NetworkOptions::OUTPUTS_NOT_SET) {
    v1::Matrix& points = network.has_flux_points() ? *network.mutable_flux_points()
                                                   : *network.mutable_value_points();
    points = canonical_points(points, dimension, "outputs of a network", kMaxNodes);
  }
  if (network.has_value_points() && network.has_depth()) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "a depth is for flux, and this network gives values");
  }
}

void clear_network(v1::TrainingOptions& options) {
  if (options.network().ByteSizeLong() > 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "a rank, a depth, a count of sources and fixed outputs need the method "
                   "least-squares or adam");
  }
  options.clear_network();
}

void fill_in_conditions(v1::TrainingOptions& options, int dimension) {
  if (dimension == 3) refuse_on_solid(options.conditions());
}

void clear_conditions(v1::TrainingOptions& options) {
  if (options.conditions().empty()) return;
  throw ApiError(v1::REASON_BAD_OPTIONS,
                 "a network takes no conditions on single edges; use the adaptive method");
}

constexpr Settings kConditionSettings{fill_in_conditions, clear_conditions};
constexpr Settings kAdamSettings{fill_in_adam, clear_adam};
constexpr Settings kNetworkSettings{fill_in_network, clear_network};

Conditions conditions_of(const OperatorSpec& spec) {
  return Conditions(*spec.domain, read_conditions(spec.options.conditions()));
}

Trained train_adaptive(const OperatorSpec& spec, const Tell& tell) {
  TrainOptions options = read_train_options(spec.options);
  if (!spec.options.resolve_sources().empty()) {
    const Region region(spec.domain);
    for (const std::string& text : spec.options.resolve_sources()) {
      const Expression source(text);
      options.demands.push_back(
          demand_of({region, formula_fitter(region, source), lifting_tolerance(spec.options)},
                    conditions_of(spec).left_side()));
      options.demands.back().weak_breaks = source_breaks(*spec.domain, source);
    }
  }
  return train(spec.domain, spec.nodes, options, telling(tell));
}

TrainingResult run_adaptive(const OperatorSpec& spec, const Tell& tell) {
  Trained trained = train_adaptive(spec, tell);
  return {.report = write_report(trained.report, trained.op.model().sources.size()),
          .model = encode_model(trained.op.model(), {}),
          .loaded = std::make_shared<LoadedOperator>(spec, conditions_of(spec),
                                                     std::move(trained.op), Network())};
}

// A network knows nothing of its own error, so it is stored with an adaptive operator that audits
// it.
TrainingResult run_network(const OperatorSpec& spec, const Tell& tell) {
  const Trained trained = train_adaptive(spec, tell);
  v1::TrainingReport report = write_report(trained.report, trained.op.model().sources.size());
  const Stopwatch stopwatch;
  const TrainedNetwork learned = train_network(
      read_network_task(*spec.domain, spec.nodes, spec.options.network()),
      read_network_options(spec.options),
      [&](double done, const std::vector<Loss>& curve) { tell(write_progress(done, curve)); });
  *report.mutable_network() = write_report(learned, stopwatch.seconds());
  report.set_seconds(report.seconds() + report.network().seconds());
  return {.report = report, .model = encode_model(trained.op.model(), learned.network)};
}

void validate_network(const OperatorSpec& spec) {
  read_network_options(spec.options)
      .validate(read_network_task(*spec.domain, spec.nodes, spec.options.network()));
}

std::shared_ptr<Loaded> load_operator(const OperatorSpec& spec, const std::string& model) {
  const Conditions conditions = conditions_of(spec);
  auto [fit, network] = decode_model(model, conditions.left_side());
  return std::make_shared<LoadedOperator>(spec, conditions, Operator(spec.domain, std::move(fit)),
                                          std::move(network));
}

Method network_method(std::vector<const Settings*> settings) {
  return {
      .settings = std::move(settings),
      .answers = {Query::kValuesAndFlux},
      .refusal = "a network gives harmonic values and flux, but not {}; use the adaptive method",
      .on_solids = &kSolidNetworkMethod,
      .validate = validate_network,
      .train = run_network,
      .load = load_operator,
      .fix_outputs = fix_network_outputs};
}

}  // namespace

void fix_network_outputs(v1::TrainingOptions& options, const v1::Matrix* points, bool flux) {
  v1::NetworkOptions& network = *options.mutable_network();
  network.clear_outputs();
  if (points != nullptr)
    *(flux ? network.mutable_flux_points() : network.mutable_value_points()) = *points;
  if (!flux) network.clear_depth();
}

const Method kAdaptiveMethod{.settings = {&kConditionSettings},
                             .answers = {Query::kValuesAndFlux, Query::kBeyondValuesAndFlux},
                             .refusal = "an operator without electrodes does not give {}",
                             .on_solids = &kSolidAdaptiveMethod,
                             .validate = [](const OperatorSpec& spec) { conditions_of(spec); },
                             .train = run_adaptive,
                             .load = load_operator};
const Method kLeastSquaresMethod = network_method({&kNetworkSettings});
const Method kAdamMethod = network_method({&kAdamSettings, &kNetworkSettings});

}  // namespace dtn::server
