#include "core/eit/measurements.h"

namespace dtn {

ComplexVector mean_frame(const ComplexMatrix& frames) {
  const auto missing = frames.real().array().isNaN();
  return missing.select(0, frames).rowwise().sum().array() /
         (!missing).rowwise().count().cast<double>();
}

ComplexMatrix without_electrodes(const Protocol& protocol, ComplexMatrix frames,
                                 std::span<const Index> electrodes) {
  for (const Index electrode : electrodes) {
    for (Index i = 0; i < protocol.size(); ++i) {
      if (protocol.depends_on(i, electrode)) frames.row(i).setConstant(kNaN);
    }
  }
  return frames;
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

ComplexVector Measurements::contact_drops(const Vector& electrode_sizes,
                                          const ComplexVector& impedances) const {
  ComplexVector resistances(impedances.size());
  for (Index l = 0; l < impedances.size(); ++l)
    resistances[l] = electrode_sizes[l] > 0 ? impedances[l] / electrode_sizes[l] : 0;
  return modelled(ComplexMatrix(resistances.asDiagonal()));
}

}  // namespace dtn
