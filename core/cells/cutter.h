// Makes a curved grid follow one surface after another (docs/theory.md#solids). Vertices near the
// surface are moved onto it, and edges that pass through a thin layer are split within it. The
// cells that it still crosses are bent until it is flat in their own coordinates, as in
// Lehrenfeld's isoparametric method, and only then split. A change that would spoil a cell is not
// made, so the grid stays valid whatever the surfaces do.
#pragma once

#include <deque>

#include "core/cells/curved_grid.h"
#include "core/geometry/level.h"

namespace dtn {

// Faces between different owners stay in their planes. Refers to the grid.
class Cutter {
 public:
  enum class Kind : std::uint8_t {
    kSurface,  // It bounds the body or a material. Its sheet needs only a level and bounds.
    kCrease,   // It is cut only near its curve.
    kRim,      // Likewise, and only in the boundary.
  };

  // With `fixed_boundary`, so do those of the grid's own boundary.
  Cutter(CurvedGrid& grid, bool fixed_boundary);

  void cut(const Sheet& sheet, Kind kind);
  // Of the last surface.
  bool is_inside(int cell) const;
  // Bends the edges that lie in the surfaces which were cut since its last call to no mean gap.
  void smooth();

  bool is_on(int vertex, Kind kind) const;
  // The level of one that all these vertices lie on, or null.
  const LevelSet* shared_level(std::span<const int> vertices, Kind kind) const;

 private:
  using Ends = std::array<int, 2>;
  struct Cut {
    Sheet sheet;
    Kind kind;
  };

  int last() const { return static_cast<int>(cuts_.size()) - 1; }
  double height(int vertex) const;
  std::vector<int> cells_near() const;
  bool reaches_curve(std::span<const int> corners) const;
  std::vector<Ends> edges_to_cut() const;
  bool crosses(const Ends& edge) const { return height(edge[0]) * height(edge[1]) < 0; }
  std::vector<int> shared_cuts(std::span<const int> vertices) const;
  std::vector<LevelSet> seams_at(std::span<const int> vertices, const Position& point) const;
  std::optional<Position> projected(const Position& point, std::span<const int> vertices,
                                    std::optional<double> last_height) const;

  void put_on(int vertex);
  void snap_vertices();
  bool try_snap(int vertex);
  void try_bend(const Ends& edge, const Position& change);
  // What takes a point of the edge to where `projected` would.
  Position offset(const Ends& edge, double share, std::optional<double> last_height) const;
  int add_vertex(const Ends& edge, double share, double own_height);
  std::optional<std::pair<double, double>> dip_in(const Ends& edge) const;
  void split_dips();
  void split(const Ends& edge);

  CurvedGrid& grid_;
  bool fixed_boundary_;
  bool has_owners_;
  std::deque<Cut> cuts_;
  int smoothed_ = 0;
  // For each vertex: the cuts that it lies on, in order; its longest edge at most; and its height
  // above the last surface, or NaN until that is needed.
  std::vector<std::vector<int>> lies_on_;
  std::vector<double> reaches_;
  mutable std::vector<double> heights_;
  mutable std::vector<Position> normals_;  // There. Zero where it is far, or within a thin layer.
};

}  // namespace dtn
