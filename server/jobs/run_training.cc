#include "server/jobs/run_training.h"

#include "server/store/model.h"
#include "server/wire/options.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

v1::Progress write_progress(const TrainingProgress& progress) {
  v1::Progress message;
  message.set_round(progress.round);
  message.set_fraction(progress.round_done);
  message.set_sources(static_cast<int>(progress.sources));
  if (std::isfinite(progress.accuracy)) message.set_accuracy(progress.accuracy);
  return message;
}

v1::TrainingReport::Stop write_stop(TrainingReport::Stop stop) {
  switch (stop) {
    case TrainingReport::Stop::kToleranceMet:
      return v1::TrainingReport::STOP_TOLERANCE_MET;
    case TrainingReport::Stop::kSizeLimit:
      return v1::TrainingReport::STOP_SIZE_LIMIT;
    case TrainingReport::Stop::kNoProgress:
      return v1::TrainingReport::STOP_NO_PROGRESS;
  }
  return v1::TrainingReport::STOP_UNSPECIFIED;
}

v1::TrainingReport write_report(const Trained& trained) {
  const TrainingReport& report = trained.report;
  v1::TrainingReport message;
  message.set_stop(write_stop(report.stop));
  message.set_value_error(report.value_error);
  message.set_flux_error(report.flux_error);
  *message.mutable_worst_point() = write_point(report.worst_point);
  message.set_sources(static_cast<int>(trained.op.model().sources.size()));
  message.set_rounds(report.rounds);
  message.set_seconds(report.seconds);
  return message;
}

}  // namespace

TrainingResult run_training(const Recipe& recipe,
                            const std::function<bool(const v1::Progress&)>& progress) {
  const Trained trained =
      train(recipe.domain, recipe.nodes, read_train_options(recipe.options),
            [&](const TrainingProgress& now) { return progress(write_progress(now)); });
  return {.report = write_report(trained), .model = encode_model(trained.op.model())};
}

}  // namespace dtn::server
