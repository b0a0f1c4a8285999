#include "server/query/reference.h"

#include "core/eit/training.h"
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

Reference::Reference(const Experiment& experiment, const v1::Reference& message, int first_number)
    : magnitudes(message.magnitudes()) {
  const Protocol& given = experiment.protocol();
  const Protocol& grounded = experiment.grounded();
  const ComplexMatrix frames = read_frames(message.frames(), given, "the reference frame");
  const auto missing = frames.real().array().isNaN();
  const ComplexVector means = missing.select(0, frames).rowwise().sum().array() /
                              (!missing).rowwise().count().cast<double>();
  const Vector dropped = dropped_electrodes(message, given.drives.rows(), first_number);
  for (Index i = 0; i < given.size(); ++i) {
    // A pattern that drives many electrodes is still of use without one of them.
    const auto drive = given.drives.col(given.readings[i].drive);
    const bool spoilt = given.measures.col(given.readings[i].measure).cwiseAbs().dot(dropped) > 0 ||
                        ((drive.array() != 0).count() <= 2 && drive.cwiseAbs().dot(dropped) > 0);
    if (!spoilt && !missing.row(i).all() &&
        !std::isnan(grounded.measures(0, grounded.readings[i].measure)))
      kept.push_back(i);
  }
  if (kept.size() < 2)
    throw ApiError(v1::REASON_BAD_DATA,
                   "only {} of the reference frame's values are neither missing nor dropped",
                   kept.size());
  protocol = grounded.subset(kept);
  if (magnitudes) protocol.ground_gains.setZero();
  values = protocol.without_grounds(means(kept));
}

Background Reference::fit(Experiment& experiment, bool keep_conductivity) const {
  const Materials& materials = experiment.materials();
  const auto body = experiment.body();
  const auto readings = [&](const ComplexVector& zeta) -> ComplexVector {
    const auto response = experiment.solve(experiment.medium(zeta), kWorstAcceptable, false);
    return experiment.volts() * protocol.without_grounds(protocol.read(response->transfer()));
  };
  const double widest = std::ranges::max(body->electrodes(), {}, &Footprint::width).width();
  return fit_background({.readings = readings,
                         .measured = values,
                         .magnitudes = magnitudes,
                         .conductivity = keep_conductivity ? materials.conductivity : std::nullopt,
                         .impedances = materials.impedances,
                         .electrodes = body->electrode_count(),
                         .widest = materials.model == ElectrodeModel::kGap ? 0 : widest});
}

v1::FitBackgroundResponse Reference::write(const Experiment& experiment,
                                           const Background& background) const {
  v1::FitBackgroundResponse response;
  response.set_operator_name(experiment.operator_name());
  *response.mutable_conductivity() = write_complex(background.conductivity);
  response.set_conductivity_error_estimate(std::abs(background.conductivity) *
                                           (background.misfit + kDefaultVoltageTolerance));
  *response.mutable_contact_impedance() =
      write_complex(background.zeta.mean() * experiment.units().length / background.conductivity);
  response.set_misfit(background.misfit);
  response.set_measurements(static_cast<int>(kept.size()));
  return response;
}

}  // namespace dtn::server
