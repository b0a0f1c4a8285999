// The ForwardModel of the method of fundamental solutions, for a conductivity that is constant
// within separate curves.
#pragma once

#include <memory>

#include "core/eit/forward_model.h"
#include "core/eit/response.h"

namespace dtn {

std::unique_ptr<ForwardModel> boundary_model(std::shared_ptr<const Body> body,
                                             Checkpoint checkpoint = {});

std::shared_ptr<const ForwardSolution> boundary_solution(std::shared_ptr<const Response> response);

}  // namespace dtn
