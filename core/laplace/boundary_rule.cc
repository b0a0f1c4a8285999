#include "core/laplace/boundary_rule.h"

#include "core/numerics/quadrature.h"

namespace dtn {

Vector BoundaryRule::mean_weights() const {
  const Vector weights = Vector::Map(root_weights.data(), std::ssize(root_weights)).cwiseAbs2();
  return weights / weights.sum();
}

BoundaryRule boundary_rule(const Operator& op) {
  const Collocation& collocation = op.model().collocation;
  BoundaryRule rule;
  for (const Patch& patch : collocation.patches) {
    const Loop& loop = op.domain().loops()[patch.middle.loop];
    const auto is_sharp = [&](double s) {
      const Point end = loop.at(s).point;
      const SharpPoint* sharp = op.influence().sharp_points().nearest(end);
      return sharp != nullptr && length(sharp->point - end) < sharp->blind_spot / 2;
    };
    // Flux may be infinite at a corner; substituting t³ there tames it.
    const bool backwards = is_sharp(patch.end);
    const double power = backwards || is_sharp(patch.begin) ? 3 : 1;
    for_each_gauss_node(0, 1, [&](double t, double weight) {
      const double along = patch.length() * std::pow(t, power);
      rule.places.push_back(loop.at(backwards ? patch.end - along : patch.begin + along));
      rule.root_weights.push_back(std::sqrt(weight * power * along / t));
    });
  }
  return rule;
}

}  // namespace dtn
