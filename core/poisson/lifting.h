// A function u* whose Laplacian is the source f throughout a domain.
//
// f is fitted by the Laplacian of one polynomial if that will do, and otherwise of one on each tile
// of an adaptive quadtree. Tiles reach past the boundary but are fitted to points inside it. That
// extends f smoothly, so u* is smooth on the boundary, and f need not be defined outside. Where f
// jumps across a curve, each side of a tile has a polynomial of its own.
// See docs/theory.md#the-lifting.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/laplace/operator.h"
#include "core/poisson/potential.h"
#include "core/poisson/region.h"

namespace dtn {

// A fit of the source on one tile.
struct Piece {
  // One, unless curves cut the tile. None where the source is zero, or the tile has to be split
  // first.
  std::vector<Potential::Part> parts;
  double error = kInfinity;
  double largest = 0;  // Of |f|.
  double mass = 0;     // At least this much of ∫|f| lies in the tile.
  bool on_boundary = false;
  bool final = false;    // Whether smaller tiles could do no better.
  bool rounded = false;  // Whether that is because only rounding is left.
};

// A way to fit a source.
struct Fitter {
  // On the bounding box.
  std::function<Piece()> whole;
  // Nothing if the square is too far from the domain to matter.
  std::function<std::optional<Piece>(const Frame& square)> tile;
};

class Lifting {
 public:
  // Tiles that meet the boundary are fitted on a frame this many times their size.
  static constexpr double kOverhang = 2;

  // Refines until the fit's effect is below `tolerance` times size(), or the tiles reach their
  // limit.
  Lifting(const Region& region, const Fitter& fitter, double tolerance);

  Vector evaluate(const Targets& targets) const;
  // How much the fit's error changes the solution of the Dirichlet problem.
  Vector errors(const Targets& targets) const;

  // About how large the solution for |f| and zero boundary values is.
  double size() const { return size_; }
  double flux_size() const { return size_ / (2 * inradius_); }
  // Whether the tolerance was met, as far as rounding allows, and where the fit is worst.
  bool resolved() const { return resolved_; }
  Point worst_point() const;

 private:
  struct Misfit {
    Frame tile;
    double error = 0;
  };
  struct Entry;

  double reach(const Frame& tile) const;
  double weight(const Misfit& misfit) const;
  std::vector<Entry> refine(const Fitter& fitter, const Piece& whole, const Frame& root,
                            double tolerance);

  double inradius_;
  double size_ = 0;
  bool resolved_ = true;
  std::vector<Misfit> misfits_;
  std::function<Vector(const Targets&)> evaluate_;
};

}  // namespace dtn
