#include "server/jobs/run_training.h"

#include "core/eit/training.h"
#include "core/error.h"
#include "core/poisson/formula_source.h"
#include "core/poisson/solve.h"
#include "core/stopwatch.h"
#include "server/store/model.h"
#include "server/wire/network.h"
#include "server/wire/options.h"
#include "server/wire/rbf.h"
#include "server/wire/report.h"
#include "server/wire/setup.h"

namespace dtn::server {
namespace {

using Tell = std::function<void(const v1::Progress&)>;

ProgressCallback forwarding_to(const Tell& tell) {
  return [&tell](const TrainingProgress& now) {
    tell(write_progress(now));
    return true;
  };
}

Trained train_adaptive(const Recipe& recipe, const Tell& tell) {
  TrainOptions options = read_train_options(recipe.options);
  if (!recipe.options.resolve_sources().empty()) {
    const Region region(recipe.domain);
    for (const std::string& text : recipe.options.resolve_sources()) {
      const Expression source(text);
      options.demands.push_back(demand_of({region, formula_fitter(region, source),
                                           lifting_tolerance(recipe.options), [&] { tell({}); }}));
    }
  }
  return train(recipe.domain, recipe.nodes, options, forwarding_to(tell));
}

// A network knows nothing of its own error, so it is stored with an adaptive operator that audits
// it.
TrainingResult run_operator(const Recipe& recipe, const Tell& tell) {
  const Trained trained = train_adaptive(recipe, tell);
  v1::TrainingReport report = write_report(trained.report, trained.op.model());
  if (!is_network(recipe.options))
    return {.report = report, .model = encode_model(trained.op.model(), {})};

  const Stopwatch stopwatch;
  const TrainedNetwork learned = train_network(
      read_network_task(*recipe.domain, recipe.nodes, recipe.options.network()),
      read_network_options(recipe.options),
      [&](double done, const std::vector<Loss>& curve) { tell(write_progress(done, curve)); });
  *report.mutable_network() = write_report(learned, stopwatch.seconds());
  report.set_seconds(report.seconds() + report.network().seconds());
  return {.report = report, .model = encode_model(trained.op.model(), learned.network)};
}

TrainingResult run_body(const Recipe& recipe, const Tell& tell) {
  const v1::TrainingOptions& options = recipe.options;
  const TrainedBody trained =
      train_body(recipe.domain, read_electrodes(*recipe.domain, options.electrodes()),
                 options.electrode_parts(), recipe.nodes,
                 options.has_tolerance() ? options.tolerance() : kDefaultVoltageTolerance,
                 forwarding_to(tell));
  return {.report = write_report(trained.report, trained.model),
          .model = encode_model(trained.model, {})};
}

TrainingResult run_rbf(const Recipe& recipe, const Tell& tell) {
  const Stopwatch stopwatch;
  const RbfOptions options = read_rbf_options(recipe.options.rbf());
  const TrainedRbf trained =
      train_rbf(Region(recipe.domain), read_problem(*recipe.domain, recipe.options.rbf()), options,
                [&](const std::vector<double>& losses) {
                  tell(write_progress(losses, options.trust_region.iterations));
                });
  v1::TrainingReport report = write_report(trained, *recipe.domain, stopwatch.seconds());
  const double tolerance =
      recipe.options.has_tolerance() ? recipe.options.tolerance() : kWorstAcceptable;
  const bool met =
      std::max(report.value_error(), report.flux_error() / kFluxAllowance) <= tolerance;
  if (!met && recipe.options.has_tolerance()) {
    throw Error(Fault::kAccuracy,
                "the network reached {:.1e} for values and {:.1e} for flux, short of the tolerance "
                "{:g}. It is worst near {}; use "
                "more neurons or iterations, or the lifting",
                report.value_error(), report.flux_error(), tolerance,
                recipe.domain->describe(trained.audit.worst_point));
  }
  report.set_stop(met ? v1::TrainingReport::STOP_TOLERANCE_MET
                      : v1::TrainingReport::STOP_TOLERANCE_MISSED);
  return {.report = report, .model = encode_rbf(trained.network)};
}

}  // namespace

void validate(const Recipe& recipe) {
  if (is_body(recipe.options)) read_electrodes(*recipe.domain, recipe.options.electrodes());
  if (is_rbf(recipe.options)) read_problem(*recipe.domain, recipe.options.rbf());
  if (is_network(recipe.options)) {
    read_network_options(recipe.options)
        .validate(read_network_task(*recipe.domain, recipe.nodes, recipe.options.network()));
  }
}

TrainingResult run_training(const Recipe& recipe,
                            const std::function<bool(const v1::Progress&)>& progress) {
  const Tell tell = [&](const v1::Progress& now) {
    if (!progress(now)) throw Error(Fault::kCancelled, "training was stopped");
  };
  if (is_body(recipe.options)) return run_body(recipe, tell);
  return is_rbf(recipe.options) ? run_rbf(recipe, tell) : run_operator(recipe, tell);
}

}  // namespace dtn::server
