// The promise on accuracy for EIT, on any engine.
#pragma once

#include <functional>
#include <optional>

#include "core/eit/forward_model.h"

namespace dtn {

struct EitQuery {
  // Solves on the model, with this aim. By default, for the medium as it is.
  std::function<std::shared_ptr<const ForwardSolution>(double)> solve;
  // Takes the answer from a solution, and returns the least tolerance that the answer meets.
  std::function<double(const ForwardSolution&)> read;
};

// By default the voltages are judged. A tolerance that is given binds the answer itself.
void answer_accurately(ForwardModel& model, const Medium& medium, std::optional<double> tolerance,
                       const EitQuery& query);

// The largest error over the largest value. Entries that have no value do not count.
double relative_error(const Phasors& answer);
double relative_error(const JacobianView& jacobian);

}  // namespace dtn
