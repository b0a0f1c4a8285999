// The user's pixels, voxels, triangles or tetrahedra, on which conductivities are given and
// sensitivities integrated. Immutable.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/geometry/pixels.h"
#include "core/geometry/user_mesh.h"

namespace dtn {

// Counter-clockwise, as seen from outside.
using Facet = std::array<Index, 3>;

class Partition {
 public:
  // In the plane: a side between two cells, or a cell and none (-1), from one vertex to another.
  struct Border {
    Index from = 0;
    Index to = 0;
    Index left = -1;
    Index right = -1;
  };
  // Its normal points out of the cell.
  using Side = Eigen::Hyperplane<double, 3>;

  explicit Partition(const Pixels& pixels);
  // Nodes that coincide are one. Throws for a flat element, or a tetrahedron that is inverted.
  Partition(const UserMesh& mesh, const Position& origin);
  // The same in the body's coordinates. Throws too if a node is nowhere near it.
  Partition(const UserMesh& mesh, const Body& body);

  int dimension() const { return dimension_; }
  Index size() const { return std::ssize(corners_) / corners_each_; }
  // Empty for a mesh.
  const std::optional<Pixels>& pixels() const { return pixels_; }
  std::span<const Position> vertices() const { return vertices_; }
  Point point(Index vertex) const { return to_point(vertices_[vertex]); }
  // In the plane they run counter-clockwise.
  std::span<const Index> corners(Index cell) const {
    return std::span(corners_).subspan(cell * corners_each_, corners_each_);
  }
  std::span<const Border> borders() const { return borders_; }
  // Of tetrahedra: the faces that have no other behind them, each with its tetrahedron.
  std::span<const std::pair<Facet, Index>> rim() const { return rim_; }
  const BoxTree& tree() const { return tree_; }
  Bounds box(Index cell) const;
  Position center(Index cell) const;
  std::vector<Side> sides(Index cell) const;
  // A point on a side is in the cells on both sides of it.
  std::vector<Index> containing(const Position& position) const;
  bool operator==(const Partition& other) const {
    return corners_ == other.corners_ && vertices_ == other.vertices_;
  }
  // For messages.
  std::string name(Index cell) const;
  std::size_t bytes() const;

 private:
  Facet facet(Index cell, int opposite) const;
  void connect();
  void find_borders();
  void find_rim();

  int dimension_;
  int corners_each_;
  int first_ = 0;
  std::optional<Pixels> pixels_;
  std::vector<Position> vertices_;
  std::vector<Index> corners_;
  std::vector<Border> borders_;
  std::vector<std::pair<Facet, Index>> rim_;
  BoxTree tree_;
};

}  // namespace dtn
