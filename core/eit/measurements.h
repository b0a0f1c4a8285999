// A measured frame, made ready to be compared with a model. Its voltages are those of a body of
// unit thickness, and NaN marks a missing one.
#pragma once

#include <vector>

#include "core/eit/protocol.h"

namespace dtn {

// Of the columns, over those that have each value.
ComplexVector mean_frame(const ComplexMatrix& frames);
// With NaN for the readings that depend on one of these electrodes.
ComplexMatrix without_electrodes(const Protocol& protocol, ComplexMatrix frames,
                                 std::span<const Index> electrodes);

// The readings that both the frame and a model have, free of the instrument's ground.
struct Measurements {
  Measurements(const Protocol& grounded, const ComplexVector& frame, bool only_magnitudes);

  // The same readings of a transfer matrix.
  ComplexVector modelled(const ComplexView& transfer) const {
    return protocol.without_grounds(protocol.read(transfer));
  }
  // What contact impedances add to those, to first order: each a drop on its own electrode.
  ComplexVector contact_drops(const Vector& electrode_sizes, const ComplexVector& impedances) const;
  // Any values of these readings, with the model's phases if only magnitudes are measured.
  ComplexVector with_signs(const ComplexVector& measured, const ComplexVector& model) const {
    return magnitudes ? model.cwiseSign().cwiseProduct(measured.cwiseAbs()) : measured;
  }
  std::size_t bytes() const { return protocol.bytes() + 2 * complex_bytes(values); }

  std::vector<Index> kept;  // Their places in the frame.
  Protocol protocol;
  ComplexVector values;
  bool magnitudes;
};

// The part of `values` that is orthogonal to `direction`, which may be zero.
inline ComplexVector rejected(const ComplexVector& values, const ComplexVector& direction) {
  const ComplexVector along = direction.normalized();
  return values - along * along.dot(values);
}

}  // namespace dtn
