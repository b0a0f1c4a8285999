// What a protocol reads from any engine's solution, with estimates. As there, the background's
// conductivity and the thickness are 1.
#pragma once

#include "core/eit/forward_model.h"

namespace dtn {

// mᵀ T d for each reading, where T is the transfer matrix, d the drive and m the measure.
Phasors voltages(const ForwardSolution& solution, const Protocol& protocol);

// A row for each point and a column for each drive. With directions, the derivative along each.
Phasors potentials(const ForwardSolution& solution, const Matrix& drives,
                   std::span<const Point> points, std::span<const Point> directions,
                   const Checkpoint& checkpoint = {});

// The derivative of each reading by the conductivity at each point, for each unit of area. By
// reciprocity that is -∇u·∇v, for the potentials of the drive and of the measure taken as a drive.
Phasors point_jacobian(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Point> points, const Checkpoint& checkpoint = {});

}  // namespace dtn
