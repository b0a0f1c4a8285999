// Nodes are the places at which users give and receive boundary samples.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/geometry/domain.h"

namespace dtn {

// A stretch of a loop from one vertex to the next, or all of a loop that has no vertices.
struct Side {
  double begin = 0;
  double end = 0;
  const Joint* start = nullptr;  // Null for a whole loop.
};

std::vector<Side> sides_of(const Loop& loop);

// Each side gets its share by length, at the middles of equal parts, so that no node is on a
// corner. They run along the outline counter-clockwise, then along each hole clockwise.
std::vector<Place> even_nodes(const Domain& domain, int count);

// The user's own nodes, in the user's order. Throws if one is off the boundary or repeated, or if
// a loop has none; `noun` is what the message calls them.
std::vector<Place> given_nodes(const Domain& domain, std::span<const Point> points,
                               std::string_view noun);

// For each loop, the indices of its nodes in the order of travel.
std::vector<std::vector<int>> order_along_loops(const Domain& domain, std::span<const Place> nodes);

// The length of boundary that each node stands for. They sum to the perimeter.
std::vector<double> node_weights(const Domain& domain, std::span<const Place> nodes);

}  // namespace dtn
