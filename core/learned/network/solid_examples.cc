#include "core/learned/network/solid_examples.h"

#include <numeric>

namespace dtn {

Dataset make_dataset(const Solid& solid, const SurfaceNodes& nodes, const SurfaceNodes& outputs,
                     Index count, bool scaled, double remoteness) {
  const SurfaceNodes rule = boundary_rule(solid);
  std::vector<double> marks(rule.points.size());
  std::partial_sum(rule.weights.begin(), rule.weights.end(), marks.begin());
  const double spacing =
      remoteness * std::sqrt(marks.back() / static_cast<double>(nodes.points.size()));
  const bool is_flux = !outputs.normals.empty();
  const double unit = is_flux ? kFluxUnit * solid.diameter() : 1;

  // The first example is the constant function, and the others take the rings in turn.
  const auto examples = [&](Index total, double phase) {
    Examples made{Matrix::Ones(std::ssize(nodes.points), total),
                  Matrix::Constant(std::ssize(outputs.points), total, is_flux ? 0 : 1)};
    for (Index k = 1; k < total; ++k) {
      const double mark =
          marks.back() * (static_cast<double>(k - 1) + phase) / static_cast<double>(total);
      const auto site = std::ranges::upper_bound(marks, mark) - marks.begin();
      const auto source_at = [&](double distance) -> Position {
        return rule.points[site] + distance * rule.normals[site];
      };
      const double level = static_cast<double>(k % kRings) / (kRings - 1);
      const double distance = clear_distance(
          solid, source_at,
          spacing * std::pow(kNearestRing, 1 - level) * std::pow(kFurthestRing, level));
      const Position source = source_at(distance);
      // With this charge, its values reach its weight.
      const double charge =
          4 * kPi * distance * (scaled ? example_weight(distance, kFurthestRing * spacing) : 1);
      const auto potential = [&](const Position& at) {
        return charge / (4 * kPi * (at - source).norm());
      };
      std::ranges::transform(nodes.points, made.inputs.col(k).begin(), potential);
      for (Index i = 0; const Position& at : outputs.points) {
        const double slope =
            is_flux ? unit * outputs.normals[i].dot(source - at) / (source - at).squaredNorm() : 1;
        made.outputs(i++, k) = slope * potential(at);
      }
    }
    return made;
  };
  return {.training = examples(count, 0.5),
          .validation = examples(validation_count(count), 0.25),
          .output_unit = unit};
}

}  // namespace dtn
