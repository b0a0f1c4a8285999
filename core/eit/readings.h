// What a protocol reads from any engine's solution, with estimates. As there, the scale of
// conductivity and the thickness are 1.
#pragma once

#include "core/eit/forward_model.h"

namespace dtn {

// mᵀ T d for each reading, where T is the transfer matrix, d the drive and m the measure.
Phasors voltages(const ForwardSolution& solution, const Protocol& protocol);

// A row for each point and a column for each drive. Their ground is the mean of the electrodes that
// have a voltage. With directions, the derivative along each.
Phasors potentials(const ForwardSolution& solution, const Matrix& drives,
                   std::span<const Position> points, std::span<const Position> directions);

// For each reading, its drive's column of `u` times its measure's column of `v`.
Phasors products(const Phasors& u, const Phasors& v, const Protocol& protocol);
// Those of the potentials' derivatives along a direction at each point.
Phasors slope_products(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Position> points, std::span<const Position> directions);

// The derivative of each reading by the conductivity at each point, for each unit of measure. By
// reciprocity that is -∇u·∇v, for the potentials of the drive and of the measure taken as a drive.
Phasors point_jacobian(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Position> points);

// By each electrode's ζ. Throws where that is infinite.
Phasors contact_jacobian(const ForwardSolution& solution, const Protocol& protocol);

// A Jacobian, with a column for each reading, times a change for each of its rows or a weight for
// each reading. A reading whose weight is 0 need have no value.
Phasors applied_to_change(const Phasors& jacobian, const ComplexVector& change);
Phasors applied_to_weights(const Phasors& jacobian, const ComplexVector& weights);

}  // namespace dtn
