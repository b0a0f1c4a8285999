// Triangles or tetrahedra as the user gives them. A plain value.
#pragma once

#include "core/geometry/position.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct UserMesh {
  int dimension = 2;  // Of the nodes.
  std::vector<Position> nodes;
  Matrix elements;  // A column of node numbers for each.
  int first = 0;    // The number of the first node, and in messages of the first element.

  // For each node, the first of those that coincide with it. Throws for one that is not finite.
  std::vector<Index> welds() const;
  // Those of the elements' corners, one element after another. Throws if one names no node.
  std::vector<Index> welded_corners() const;
};

}  // namespace dtn
