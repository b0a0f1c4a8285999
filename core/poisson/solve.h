// The method of particular solutions for Δu = f, u = g on the boundary: u is the lifting u*, plus
// the harmonic function with values g - u* (docs/theory.md#the-lifting).
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/laplace/training.h"
#include "core/poisson/lifting.h"

namespace dtn {

struct PoissonSolution {
  std::vector<Answer> answers;  // One for each set of targets.
  // The least tolerance that every answer meets, relative to the sizes of g and of the response to
  // |f|.
  double accuracy = 0;
  // The case that sets it, and where that is fitted worst: inside, if its source is unresolved.
  Index worst_case = 0;
  Point worst_point;
  bool source_unresolved = false;
  Fit fit;  // Of the harmonic part.
};

// `boundary` is the fit of g, for each of the `cases` or one for all. `lift` is called once for
// each.
PoissonSolution solve_poisson(const Operator& op, const Fit& boundary, Index cases,
                              const std::function<Lifting(Index)>& lift,
                              std::span<const Targets> wanted);

// The share of the tolerance that a lifting may use up.
inline constexpr double kLiftingShare = 0.5;

// How much larger free edges make Green's function, and with it the effect of a lifting's error.
double lifting_gain(const Operator& op);

// What an operator must resolve to serve this lifting.
Demand demand_of(Lifting lifting, BoundaryCondition condition = {});

}  // namespace dtn
