#include "server/query/reference.h"

#include "core/eit/boundary_model.h"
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

BackgroundTask read_reference(const Experiment& experiment, const v1::Reference& message,
                              int first_number) {
  const Protocol& given = experiment.protocol();
  const ComplexMatrix frames = read_frames(message.frames(), given, "the reference frame");
  const Vector dropped = dropped_electrodes(message, given.drives.rows(), first_number);
  return {.grounded = experiment.grounded(),
          .frame = mean_frame(given, frames, dropped) / experiment.volts(),
          .magnitudes = message.magnitudes(),
          .medium = experiment.medium({}),
          .tolerance =
              experiment.recipe().options.has_tolerance() ? experiment.aim() : kWorstAcceptable,
          .impedances = experiment.materials().impedances};
}

// The operator that a medium needs depends on its contact impedance, so the check follows the fit.
Background fit_reference(const Call& call, Experiment& experiment, const BackgroundTask& task) {
  while (true) {
    const std::string used = experiment.operator_name();
    Background background =
        fit_background(*boundary_model(experiment.body(), call.checkpoint), task);
    const auto checked = experiment.solve(background.zeta);
    if (experiment.operator_name() != used) continue;
    background.solution = boundary_solution(checked);
    experiment.require_accuracy(*checked, background.readings());
    return background;
  }
}

v1::FitBackgroundResponse write_background(const Experiment& experiment,
                                           const Background& background) {
  v1::FitBackgroundResponse response;
  response.set_operator_name(experiment.operator_name());
  *response.mutable_conductivity() = write_complex(background.conductivity);
  response.set_conductivity_error_estimate(background.conductivity_error());
  *response.mutable_contact_impedance() =
      write_complex(background.zeta.mean() * experiment.units().length / background.conductivity);
  response.set_misfit(background.misfit());
  response.set_measurements(static_cast<int>(background.measured.kept.size()));
  return response;
}

}  // namespace dtn::server
