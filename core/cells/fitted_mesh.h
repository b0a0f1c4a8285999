// Cells that fill a body, each within one material. Edges on a curve are parabolas.
#pragma once

#include <vector>

#include "core/cells/simplices.h"

namespace dtn {

// The quadratic map from the reference simplex to one cell.
struct CellShape {
  int dimension = 2;
  std::array<Position, 4> corners;
  // How far the middle of the edge between corners i > j is off its chord, at i (i - 1) / 2 + j.
  std::array<Position, 6> bulges;
  bool curved = false;

  Barycentric center() const;
  Position at(const Barycentric& where) const;
  // By the barycentric coordinates from the second on. In two dimensions it leaves z as it is.
  Eigen::Matrix3d jacobian(const Barycentric& where) const;
  // The inverse of `at`, for points in the cell or near it.
  Barycentric locate(const Position& point) const;
  // The measure that the cell would have with its Jacobian there.
  double measure(const Barycentric& where) const;
  // Whether the bulges leave it the right way out everywhere, with some margin.
  bool is_regular() const;
  // Those of its Bézier points, which surround it.
  Bounds bounds() const;
  // In space: at a point of the side opposite a corner, the outward normal times the area that the
  // side would have with its Jacobian there.
  Position side_normal(int opposite, const Barycentric& where) const;
};

struct FittedMesh {
  struct Cell : Simplex {  // Its corners ascend.
    int inclusion = -1;
    int bulges = -1;
    int parent = -1;  // In space, the cell of the grid that it was cut from.
    // The share of its measure that may be of another material, or outside.
    double misplaced = 0;
  };

  int dimension = 2;
  std::vector<Position> vertices;
  std::vector<Cell> cells;
  std::vector<std::array<Position, 6>> bulges;

  int size() const { return static_cast<int>(cells.size()); }
  std::span<const int> corners(int cell) const {
    return std::span(cells[cell].corners).first(dimension + 1);
  }
  CellShape shape(int cell) const;
  std::size_t bytes() const {
    return (vertices.size() + 6 * bulges.size()) * sizeof(Position) + cells.size() * sizeof(Cell);
  }
};

}  // namespace dtn
