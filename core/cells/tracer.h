// Traces curves through a grid of triangles, and splits its cells until each curve runs along
// edges. Cells are only split, flipped or nudged, so the grid stays valid whatever the curves do.
#pragma once

#include <optional>
#include <unordered_map>

#include "core/cells/grid.h"

namespace dtn {

// The stretch of a curve that an edge stands for, with the arc lengths at its lower vertex and at
// its higher.
struct Trace {
  int curve = 0;
  std::array<double, 2> s{};
};

class Tracer {
 public:
  Tracer(Simplices grid, const Domain& domain);

  // Puts a vertex at each of the loop's corners, and at the further arc lengths in `stops`. Only an
  // inclusion may leave the grid. Returns the curve's number; the loop must outlive the tracer.
  int trace(const Loop& loop, std::vector<double> stops);
  // Restores Delaunay's condition around the curves.
  void flip_edges();

  const Simplices& grid() const { return grid_; }
  const Loop& loop(int curve) const { return *loops_[curve]; }
  std::span<const Trace> traces(int a, int b) const;
  // The cell on the left of the edge from a to b, or -1.
  int left_of(int a, int b) const;

 private:
  struct Step {
    int vertex = -1;  // Or off the grid.
    double s = 0;
  };

  Point point(int vertex) const { return to_point(grid_.vertices()[vertex]); }
  // The cell's corners, counter-clockwise from this one.
  std::array<int, 3> from_corner(int cell, int vertex) const;
  std::array<double, 3> weights(const std::array<int, 3>& corners, Point target) const;
  int cell_towards(int vertex, Point target) const;

  int enter(Point target);
  Step advance(Step from, double ahead, const std::function<Point(double)>& curve);
  int place(int cell, Point target);
  int split(int a, int b, double share);
  bool is_free(int vertex) const;
  bool try_move(int vertex, Point target);
  void mark(int curve, Step from, Step to);

  Simplices grid_;
  const Domain& domain_;
  std::vector<const Loop*> loops_;
  std::vector<bool> on_curve_;
  std::unordered_map<std::uint64_t, std::vector<Trace>> traces_;
};

}  // namespace dtn
