// A quadrature rule on the boundary that suits an operator's solutions and their flux.
#pragma once

#include "core/laplace/operator.h"

namespace dtn {

struct BoundaryRule {
  std::vector<Place> places;
  std::vector<double> root_weights;

  // Those that give a function's mean.
  Vector mean_weights() const;
};

BoundaryRule boundary_rule(const Operator& op);

}  // namespace dtn
