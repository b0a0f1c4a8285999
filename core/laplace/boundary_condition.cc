#include "core/laplace/boundary_condition.h"

#include <algorithm>

#include "core/geometry/locate.h"

namespace dtn {

bool BoundaryCondition::all_held() const {
  return kind == Kind::kDirichlet &&
         std::ranges::all_of(edges, [](const EdgeCondition& edge) { return edge.robin == kHeld; });
}

Index BoundaryCondition::edge_at(const Place& place) const {
  const auto after = std::ranges::upper_bound(
      edges, std::pair(place.loop, place.s), {},
      [](const EdgeCondition& edge) { return std::pair(edge.loop, edge.begin); });
  const bool found =
      after != edges.begin() && after[-1].loop == place.loop && place.s <= after[-1].end;
  return found ? after - edges.begin() - 1 : -1;
}

double BoundaryCondition::robin_at(const Place& place) const {
  if (const Index edge = edge_at(place); edge >= 0) return edges[edge].robin;
  return kind == Kind::kDirichlet ? kHeld : 0;
}

ConditionRows BoundaryCondition::rows(std::span<const Place> places, const Vector& gaps) const {
  const Index count = std::ssize(places);
  ConditionRows result{.targets = {.points = points_of(places)}, .scales = Vector::Ones(count)};
  if (all_held()) return result;
  auto& [points, directions, levels] = result.targets;
  for (Index i = 0; i < count; ++i) {
    const double robin = robin_at(places[i]);
    const double slope = 1 / (1 / gaps[i] + robin);
    if (robin != kHeld) result.scales[i] = slope;
    directions.push_back(slope * places[i].normal);
    levels.push_back(robin == kHeld ? 1 : slope * robin);
  }
  if (std::ranges::count(levels, 0) == count) levels.clear();
  return result;
}

}  // namespace dtn
