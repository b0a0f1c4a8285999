#include "core/eit/measurements.h"

namespace dtn {

ComplexVector mean_frame(const Protocol& protocol, const ComplexMatrix& frames,
                         const Vector& dropped) {
  const auto missing = frames.real().array().isNaN();
  ComplexVector means = missing.select(0, frames).rowwise().sum().array() /
                        (!missing).rowwise().count().cast<double>();
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    // A pattern that drives many electrodes is still of use without one of them.
    const auto currents = protocol.drives.col(drive);
    if (protocol.measures.col(measure).cwiseAbs().dot(dropped) > 0 ||
        ((currents.array() != 0).count() <= 2 && currents.cwiseAbs().dot(dropped) > 0))
      means[i] = kNaN;
    ++i;
  }
  return means;
}

Measurements::Measurements(const Protocol& grounded, const ComplexVector& frame,
                           bool only_magnitudes)
    : magnitudes(only_magnitudes) {
  for (Index i = 0; i < grounded.size(); ++i) {
    if (!std::isnan(frame[i].real() + grounded.measures(0, grounded.readings[i].measure)))
      kept.push_back(i);
  }
  protocol = grounded.subset(kept);
  if (magnitudes) protocol.ground_gains.setZero();
  values = protocol.without_grounds(frame(kept));
}

ComplexVector Measurements::contact_drops(std::span<const Footprint> electrodes,
                                          const ComplexVector& impedances) const {
  ComplexVector resistances(impedances.size());
  for (Index l = 0; l < impedances.size(); ++l)
    resistances[l] = electrodes[l].width() > 0 ? impedances[l] / electrodes[l].width() : 0;
  return modelled(ComplexMatrix(resistances.asDiagonal()));
}

}  // namespace dtn
