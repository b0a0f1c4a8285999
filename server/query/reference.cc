#include "server/query/reference.h"

#include "server/api_error.h"

namespace dtn::server {
namespace {

// 1 at each dropped electrode.
Vector dropped_electrodes(const v1::Reference& message, Index count, int first) {
  Vector dropped = Vector::Zero(count);
  for (const int number : message.dropped_electrodes()) {
    if (number < first || number - first >= count) {
      throw ApiError(v1::REASON_BAD_REQUEST,
                     "electrode {} cannot be dropped; they are numbered from {} to {}", number,
                     first, first + count - 1);
    }
    dropped[number - first] = 1;
  }
  return dropped;
}

}  // namespace

Background fit_reference(Experiment& experiment, const v1::Reference& message, int first_number,
                         std::optional<Complex> known) {
  const Protocol& given = experiment.protocol();
  const ComplexMatrix frames = read_frames(message.frames(), given, "the reference frame");
  const Vector dropped = dropped_electrodes(message, given.drives.rows(), first_number);
  BackgroundTask task{.grounded = experiment.grounded(),
                      .frame = mean_frame(given, frames, dropped) / experiment.volts(),
                      .magnitudes = message.magnitudes(),
                      .medium = experiment.medium(),
                      .conductivity = known,
                      .impedances = experiment.materials().impedances};
  // The operator that a medium needs depends on its contact impedance, so each round fits afresh.
  std::optional<Background> background;
  const auto solve = [&](double aim) {
    task.tolerance = aim;
    task.search_tolerance = experiment.tolerance() ? aim : std::max(aim, kWorstAcceptable);
    return background.emplace(fit_background(experiment.model(), task)).solution;
  };
  experiment.answer(
      {solve, [&](const ForwardSolution&) { return relative_error(background->readings()); }});
  return *background;
}

v1::FitBackgroundResponse write_background(const Experiment& experiment,
                                           const Background& background) {
  v1::FitBackgroundResponse response;
  response.set_operator_name(experiment.operator_name());
  *response.mutable_conductivity() = write_complex(background.conductivity);
  response.set_conductivity_error_estimate(background.conductivity_error());
  *response.mutable_contact_impedance() =
      write_complex(background.zeta.mean() * experiment.units().length / background.conductivity);
  response.set_engine(experiment.engine());
  response.set_misfit(background.misfit());
  response.set_measurements(static_cast<int>(background.measured.kept.size()));
  return response;
}

}  // namespace dtn::server
