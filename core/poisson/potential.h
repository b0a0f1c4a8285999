// The Newtonian potential (1/2π) ∫ ln|z - w| ΔP(w) dw of polynomials P on the tiles of a quadtree.
//
// Green's formula turns the integral over a tile, or over a part of it, into P itself and a Cauchy
// integral around its edge. Groups of tiles that are far away act through their multipole moments.
// See docs/theory.md#the-lifting.
#pragma once

#include <vector>

#include "core/poisson/contour.h"
#include "core/poisson/polynomial.h"

namespace dtn {

class Potential {
 public:
  static constexpr int kMaxDegree = 20;

  struct Part {
    Polynomial polynomial;
    Contour contour = whole_square();  // In the tile's own coordinates.
  };

  struct Tile {
    Frame square;
    std::vector<Part> parts;
  };

  // The tiles come from quartering `root`, and do not overlap.
  Potential(const Frame& root, std::vector<Tile> tiles);
  Potential(Potential&&) noexcept;
  Potential& operator=(Potential&&) noexcept;
  ~Potential();

  Vector evaluate(const Targets& targets) const;

 private:
  struct Branch;
  int add_branch(const Frame& square, std::vector<Tile> tiles);
  void accumulate(const Branch& branch, const Targets& targets, const std::vector<Index>& chosen,
                  Vector& sum) const;

  double scale_;
  std::vector<Branch> branches_;  // The root comes last.
};

}  // namespace dtn
