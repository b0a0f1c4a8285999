// Derivatives by the geometry, from any engine's field (docs/theory.md#sensitivities). Each has a
// column for each reading.
#pragma once

#include "core/eit/forward_model.h"

namespace dtn {

// As each electrode slides along its loop, with the body on its left.
Phasors position_jacobian(const ForwardSolution& solution, const Protocol& protocol);

// The numbers that describe a curve, in the order of its fields. A polygon's bulges are left out.
std::vector<double*> parameters_of(Curve& curve);

// By each of those, for one inclusion.
Phasors curve_jacobian(const ForwardSolution& solution, const Protocol& protocol, int inclusion);

ShapeJacobian outline_jacobian(const ForwardSolution& solution, const Protocol& protocol);

}  // namespace dtn
