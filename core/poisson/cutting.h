// Cuts a tile along the curves on which a source jumps or has a kink, into zones where it is
// smooth.
//
// This follows Saye's quadrature for implicit curves. In a direction t that crosses every curve,
// each is a graph over the other coordinate s, and a zone is a row of strips between two graphs.
// Curves may cross, touch or coincide. See docs/theory.md#the-lifting.
#pragma once

#include <optional>
#include <vector>

#include "core/data/expression.h"
#include "core/poisson/contour.h"
#include "core/poisson/polynomial.h"

namespace dtn {

// A line across a zone, which stands for a band of this width.
struct Transect {
  Point from;
  Point to;
  double width = 0;
};

// All in the tile's own coordinates.
struct Zone {
  Expression branch;  // The source in this zone, continued beyond it.
  std::vector<Contour> contours;
  std::vector<Transect> transects;
};

struct CutTile {
  std::vector<Zone> zones;
  double stray = 0;  // How far the contours may be from the curves.
};

Bounds user_bounds(const Domain& domain, const Frame& frame);

// The branches do not switch anywhere on `frame`, which contains the square. Nothing if the source
// has no switch there, or if its curves turn too much or are too many for a tile of this size.
std::optional<CutTile> cut_tile(const Domain& domain, const Expression& source, const Frame& square,
                                const Frame& frame);

}  // namespace dtn
