// Where the field of a solution is singular or changes fast, which sets how fine a rule must be.
#pragma once

#include "core/eit/boundary/boundary_solution.h"

namespace dtn {

// The field is analytic within `radius` of the point, and further from it.
struct Feature {
  Point point;
  double radius = 0;
};

std::vector<Feature> features_of(const BoundarySolution& solution);
// Those that can be the nearest to a point of the box.
std::vector<Feature> features_near(std::span<const Feature> features, const Box& box);

}  // namespace dtn
