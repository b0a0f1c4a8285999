// Pixels or triangles on which sensitivities are integrated. Immutable.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

class Cells {
 public:
  // A side between two cells, or a cell and none (-1).
  struct Border {
    Point from;
    Point to;
    Index left = -1;
    Index right = -1;
  };

  // count × count over the bounding square, row by row from the top.
  static Cells pixels(const Domain& domain, int count);
  // Vertices are in the user's coordinates. Each column of `triangles` numbers three of them from
  // `first`.
  static Cells triangles(const Domain& domain, std::span<const Point> vertices,
                         const Matrix& triangles, int first);

  Index size() const { return std::ssize(corners_) / sides_; }
  std::span<const Border> borders() const { return borders_; }
  Point center(Index cell) const;
  std::vector<Index> containing(Point point) const;

 private:
  // `corners` lists the vertices of each cell in turn, counter-clockwise.
  Cells(const Domain& domain, std::vector<Point> vertices, std::vector<Index> corners, int sides);

  std::vector<Point> vertices_;
  std::vector<Index> corners_;
  int sides_;
  std::vector<Border> borders_;
  std::vector<Box> boxes_;
};

}  // namespace dtn
