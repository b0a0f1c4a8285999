#include "server/wire/report.h"

#include "server/wire/shape.h"

namespace dtn::server {
namespace {

v1::TrainingReport::Stop write_stop(Stop stop) {
  switch (stop) {
    case Stop::kToleranceMet:
      return v1::TrainingReport::STOP_TOLERANCE_MET;
    case Stop::kSizeLimit:
      return v1::TrainingReport::STOP_SIZE_LIMIT;
    case Stop::kNoProgress:
      return v1::TrainingReport::STOP_NO_PROGRESS;
  }
  return v1::TrainingReport::STOP_UNSPECIFIED;
}

v1::Loss write_loss(const Loss& loss) {
  v1::Loss message;
  message.set_training(loss.training);
  message.set_validation(loss.validation);
  return message;
}

}  // namespace

v1::Progress write_progress(const TrainingProgress& progress) {
  v1::Progress message;
  message.set_round(progress.round);
  message.set_fraction(progress.round_done);
  message.set_sources(static_cast<int>(progress.sources));
  if (std::isfinite(progress.accuracy)) message.set_accuracy(progress.accuracy);
  return message;
}

v1::Progress write_progress(double done, const std::vector<Loss>& curve) {
  v1::Progress message;
  message.set_fraction(done);
  message.set_epoch(static_cast<int>(curve.size()));
  if (!curve.empty()) *message.mutable_loss() = write_loss(curve.back());
  return message;
}

v1::TrainingReport write_report(const TrainingReport& report, Index sources) {
  v1::TrainingReport message;
  message.set_stop(write_stop(report.stop));
  message.set_value_error(report.value_error);
  message.set_flux_error(report.flux_error);
  *message.mutable_worst_point() = write_point(report.worst_point);
  message.set_sources(static_cast<int>(sources));
  message.set_rounds(report.rounds);
  message.set_seconds(report.seconds);
  return message;
}

v1::Progress write_progress(const std::vector<double>& losses, int iterations) {
  v1::Progress message;
  message.set_epoch(static_cast<int>(losses.size()));
  message.set_fraction(static_cast<double>(losses.size()) / iterations);
  message.mutable_loss()->set_training(losses.back());
  return message;
}

v1::TrainingReport write_report(const TrainedRbf& trained, const Domain& domain, double seconds) {
  const Audit& audit = trained.audit;
  const double size = std::max(audit.value_size, std::numeric_limits<double>::min());
  v1::TrainingReport message;
  message.set_value_error(audit.value_error / size);
  message.set_flux_error(audit.slope_error / std::max(audit.slope_size, size / domain.diameter()));
  *message.mutable_worst_point() = write_point(domain.to_user(audit.worst_point));
  message.set_sources(static_cast<int>(trained.network.weights.size()));
  message.set_rounds(static_cast<int>(trained.losses.size()));
  message.set_seconds(seconds);
  message.mutable_losses()->Assign(trained.losses.begin(), trained.losses.end());
  return message;
}

v1::NetworkReport write_report(const TrainedNetwork& trained, double seconds) {
  v1::NetworkReport message;
  const std::vector<Matrix>& factors = trained.network.factors;
  message.set_rank(factors.size() > 1 ? static_cast<int>(factors.front().rows()) : 0);
  message.set_parameters(static_cast<int>(trained.parameters));
  *message.mutable_loss() = write_loss(trained.loss);
  message.set_relative_error(trained.relative_error);
  for (const Loss& loss : trained.curve) *message.add_curve() = write_loss(loss);
  message.set_seconds(seconds);
  return message;
}

}  // namespace dtn::server
