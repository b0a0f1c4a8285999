#include "server/jobs/run_training.h"

#include <chrono>

#include "core/error.h"
#include "server/store/model.h"
#include "server/wire/network.h"
#include "server/wire/options.h"
#include "server/wire/report.h"

namespace dtn::server {

void validate(const Recipe& recipe) {
  if (!is_network(recipe.options)) return;
  read_network_options(recipe.options)
      .validate(read_network_task(*recipe.domain, recipe.nodes, recipe.options.network()));
}

// A network knows nothing of its own error, so it is stored with an adaptive operator that audits
// it.
TrainingResult run_training(const Recipe& recipe,
                            const std::function<bool(const v1::Progress&)>& progress) {
  const Trained trained =
      train(recipe.domain, recipe.nodes, read_train_options(recipe.options),
            [&](const TrainingProgress& now) { return progress(write_progress(now)); });
  v1::TrainingReport report = write_report(trained);
  if (!is_network(recipe.options))
    return {.report = report, .model = encode_model(trained.op.model(), {})};

  const auto start = std::chrono::steady_clock::now();
  const TrainedNetwork learned = train_network(
      read_network_task(*recipe.domain, recipe.nodes, recipe.options.network()),
      read_network_options(recipe.options), [&](double done, const std::vector<Loss>& curve) {
        if (!progress(write_progress(done, curve)))
          throw Error(Fault::kCancelled, "training was stopped");
      });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  *report.mutable_network() = write_report(learned, elapsed.count());
  report.set_seconds(report.seconds() + elapsed.count());
  return {.report = report, .model = encode_model(trained.op.model(), learned.network)};
}

}  // namespace dtn::server
