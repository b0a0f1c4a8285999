// The data on which training tests an operator, and the verdict.
// See docs/theory.md#placing-the-sources.
#pragma once

#include <span>
#include <vector>

#include "core/data/survey.h"
#include "core/laplace/operator.h"
#include "core/laplace/placement.h"

namespace dtn {

// One case of data to resolve, with errors relative to a size that may be less than its own.
struct Demand {
  BoundaryFunction data;
  double size = 0;
  std::vector<Place> weak_breaks;  // Where its second derivative jumps.
};

struct Verdict {
  // On the built-in probes alone, which judge the shape rather than the user's data.
  double value_error = 0;
  double flux_error = 0;
  Place worst;
  FitEstimate estimate;  // On all the data, the user's too.
};

struct UserData {
  BoundaryFunction expressions;
  std::vector<Survey> surveys;  // One for each of those.
  std::span<const Demand> demands;
};

// Fits smooth data that are not harmonic, and so excite every corner, as well as the user's.
Verdict probe(const Operator& op, const UserData& user);

}  // namespace dtn
