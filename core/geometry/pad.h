// A small part of a solid's boundary, such as an electrode covers. Its functions refer to the
// solid.
#pragma once

#include "core/geometry/solid.h"

namespace dtn {

struct Pad {
  // All of the boundary within the radius.
  static Pad round(const Solid& solid, const Position& center, double radius);
  // Its width is level, and along x where the boundary is level too. On a prism's wall it is an arc
  // length, and elsewhere the rectangle is projected along its centre's normal.
  static Pad rectangle(const Solid& solid, const Position& center, double width, double height);
  // Some of the triangles of a solid that is made of tetrahedra.
  static Pad of_facets(const Solid& solid, std::vector<int> facets);

  bool is_point() const { return area == 0; }
  // With a wide margin.
  Bounds bounds() const;

  Position center;
  double area = 0;  // As if the boundary were flat.
  // These mark its rim, unless that runs along the edges of the solid's own elements.
  std::vector<Sheet> rims;
  // For a point of the boundary: about how far it is outside the rim, which is negative within it.
  std::function<double(const Position&)> beyond;
  // Along its rim, or where that would be if the boundary did not end first.
  std::vector<Position> rim_points;
};

}  // namespace dtn
