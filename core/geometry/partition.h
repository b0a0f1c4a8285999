// The user's pixels or triangles, on which conductivities are given and sensitivities integrated.
// Immutable.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

class Partition {
 public:
  // A side between two cells, or a cell and none (-1), from one vertex to another.
  struct Border {
    Index from = 0;
    Index to = 0;
    Index left = -1;
    Index right = -1;
  };

  // count × count over the bounding square, row by row from the top.
  static Partition pixels(const Domain& domain, int count);
  // Vertices are in the user's coordinates, and those that coincide are one. Each column of
  // `triangles` numbers three of them from `first`.
  static Partition triangles(const Domain& domain, std::span<const Point> vertices,
                             const Matrix& triangles, int first);

  Index size() const { return std::ssize(corners_) / sides_; }
  std::span<const Point> vertices() const { return vertices_; }
  // Counter-clockwise.
  std::span<const Index> corners(Index cell) const {
    return std::span(corners_).subspan(cell * sides_, sides_);
  }
  std::span<const Border> borders() const { return borders_; }
  const BoxTree& tree() const { return tree_; }
  Box box(Index cell) const;
  Point center(Index cell) const;
  // A point on a side is in the cells on both sides of it.
  std::vector<Index> containing(Point point) const;
  // For messages.
  std::string name(Index cell) const;
  std::size_t bytes() const;

 private:
  Partition(std::vector<Point> vertices, std::vector<Index> corners, int sides, int first);

  std::vector<Point> vertices_;
  std::vector<Index> corners_;
  int sides_;
  int first_;
  std::vector<Border> borders_;
  BoxTree tree_;
};

}  // namespace dtn
