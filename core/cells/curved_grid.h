// A conforming mesh of tetrahedra whose edges may be parabolas. An edge is split in the cells' own
// coordinates, so a split changes no shape and turns nothing inside out, however thin its parts.
#pragma once

#include <unordered_map>

#include "core/cells/fitted_mesh.h"

namespace dtn {

class CurvedGrid {
 public:
  // What is on the far side of a face. Pads count from 0.
  static constexpr std::int16_t kInner = -2;
  static constexpr std::int16_t kBare = -1;

  // The halves of a cell inherit these.
  struct Tags {
    int parent = 0;
    std::uint64_t around = 0;  // A bit for each inclusion that it is in.
    double misplaced = 0;
    std::array<std::int16_t, 4> sides{kInner, kInner, kInner, kInner};  // Opposite each corner.
  };

  explicit CurvedGrid(Simplices grid);

  const Simplices& straight() const { return grid_; }
  int size() const { return static_cast<int>(tags_.size()); }
  const Position& vertex(int number) const { return grid_.vertices()[number]; }
  const std::array<int, 4>& corners(int cell) const { return grid_.cells()[cell].corners; }
  std::array<int, 3> face(int cell, int opposite) const;
  Tags& tags(int cell) { return tags_[cell]; }
  const Tags& tags(int cell) const { return tags_[cell]; }
  // The cells around an edge.
  std::vector<int> ring(int a, int b) const;
  // Or -1.
  int beyond(int cell, int opposite) const;

  Position bulge(int a, int b) const;
  Position along(int a, int b, double share) const;
  CellShape shape(const std::array<int, 4>& corners) const;
  // The least of its Jacobian's determinant, over the cube of its size. The sign is its handedness,
  // and it is 0 if that varies.
  double quality(int cell) const;

  // Returns the new vertex.
  int split(int a, int b, double share);
  // Leaves the other cells out, and marks the faces that are then bare.
  void keep(const std::function<bool(int cell)>& is_kept);
  // The caller answers for these.
  void move(int vertex, const Position& to) { grid_.move(vertex, to); }
  void set_bulge(int a, int b, const Position& bulge);

 private:
  Simplices grid_;
  std::vector<Tags> tags_;
  std::unordered_map<std::uint64_t, Position> bulges_;
};

}  // namespace dtn
