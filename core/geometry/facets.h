// A closed surface of triangles that neither crosses nor touches itself. A plain value.
#pragma once

#include "core/geometry/partition.h"

namespace dtn {

struct Facets {
  // Turns every triangle outwards, and leaves out those with a corner twice. Throws, naming it by
  // `label` and saying where, if the surface is not valid.
  Facets(std::span<const Position> points, std::span<const Facet> given, std::string_view label);
  // From the user's triangles, or the boundary of the user's tetrahedra.
  static Facets of(const UserMesh& mesh, std::string_view label);
  static Facets around(const Partition& tetrahedra, std::string_view label);

  int size() const { return static_cast<int>(triangles.size()); }
  const Position& corner(int triangle, int k) const { return vertices[triangles[triangle][k % 3]]; }
  // Its length is twice the area.
  Position normal(int triangle) const {
    return (corner(triangle, 1) - corner(triangle, 0))
        .cross(corner(triangle, 2) - corner(triangle, 0));
  }

  std::vector<Position> vertices;
  std::vector<Facet> triangles;
  // The triangle beyond the side from each corner to the next.
  std::vector<std::array<int, 3>> neighbours;
  BoxTree tree;
  // A point on each separate region that it encloses.
  std::vector<Position> parts;
};

}  // namespace dtn
