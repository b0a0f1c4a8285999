#include "core/eit/forward_model.h"

#include "core/eit/geometry_jacobians.h"
#include "core/eit/readings.h"

namespace dtn {

Phasors CellJacobian::phasors() && {
  Phasors result{values, std::move(errors)};
  if (values_imag.size() > 0) result.values.imag() = values_imag;
  return result;
}

Phasors ForwardSolution::jacobian_times(const ByCells& by, const ComplexVector& change) const {
  return applied_to_change(jacobian(by).phasors(), change);
}

Phasors ForwardSolution::times_jacobian(const ByCells& by, const ComplexVector& weights) const {
  return applied_to_weights(jacobian(by).phasors(), weights);
}

ShapeJacobian ForwardSolution::shape_jacobian(const Protocol& protocol) const {
  return outline_jacobian(*this, protocol);
}

}  // namespace dtn
