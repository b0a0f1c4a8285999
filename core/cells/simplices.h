// A conforming mesh of triangles or tetrahedra that grows by splitting. A plain value.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/geometry/body.h"

namespace dtn {

// In two dimensions, the last entry is 0.
using Barycentric = Eigen::Vector4d;

struct Simplex {
  std::array<int, 4> corners{-1, -1, -1, -1};
  int owner = 0;  // The user's pixel or element that it is part of.

  bool has(int vertex) const {
    return corners[0] == vertex || corners[1] == vertex || corners[2] == vertex ||
           corners[3] == vertex;
  }
};

// The same for both orders.
inline std::uint64_t edge_key(int a, int b) {
  return static_cast<std::uint64_t>(std::min(a, b)) << 32 | static_cast<unsigned>(std::max(a, b));
}

// No change turns a cell inside out.
class Simplices {
 public:
  Simplices(int dimension, std::vector<Position> vertices, std::span<const Simplex> cells);

  int dimension() const { return dimension_; }
  std::span<const Position> vertices() const { return vertices_; }
  std::span<const Simplex> cells() const { return cells_; }
  std::span<const int> corners(int cell) const {
    return std::span(cells_[cell].corners).first(dimension_ + 1);
  }
  // The cells that have the vertex.
  std::span<const int> star(int vertex) const { return stars_[vertex]; }
  double diameter(int cell) const;
  Position center(int cell) const;
  // In proportion to its area or volume, and negative if it is left-handed.
  double determinant(int cell) const;

  // By owner, and with neighbours together, so that cells which share unknowns are near each other
  // in memory too.
  void put_in_order(std::span<int> cells) const;

  // These return the new vertex. Of each cell around the edge, in the order of a's star, the half
  // with b is added as a new one.
  int split_edge(int a, int b, const Position& at);
  int split_cell(int cell, const Position& at);
  // Rivara's bisection of longest edges, which keeps the cells' angles bounded. Throws an Error
  // rather than make millions of cells.
  void bisect_while(const std::function<bool(int cell)>& too_large);
  // Cells that are clear of the body stay large, however far they reach.
  void bisect_around(const Body& body, double widest);

  // The caller answers for these.
  void move(int vertex, const Position& to) { vertices_[vertex] = to; }
  void replace_corner(int cell, int before, int after);

  std::size_t bytes() const;

 private:
  int add_vertex(const Position& at);
  void add_cell(const Simplex& cell);
  // Adds a copy of the cell, with one corner changed.
  void add_like(int cell, int before, int after);
  std::array<int, 2> longest_edge(int cell) const;

  int dimension_;
  std::vector<Position> vertices_;
  std::vector<Simplex> cells_;
  std::vector<std::vector<int>> stars_;
};

}  // namespace dtn
