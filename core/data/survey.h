// Finds all that an expression does on the boundary which an even scan could miss, by branch and
// bound: the boundary is bisected until the expression is smooth on the scale of every piece.
#pragma once

#include <vector>

#include "core/data/detail.h"
#include "core/data/expression.h"

namespace dtn {

// A step nearer to a corner than this share of its shorter edge counts as a jump at the vertex, as
// the author of "x < 1e-6" meant.
inline constexpr double kCornerBlindSpot = 3e-6;

struct Survey {
  // The scan that it completes has at least this many even points.
  static constexpr int kScanPoints = 4096;

  struct Witness {
    Place place;
    double value = 0;
  };

  // Where the data jump or have a kink, other than at a corner. May list a place twice.
  std::vector<Place> breaks;
  // A sample of each piece that is shorter than the scan's step.
  std::vector<Witness> witnesses;
  std::vector<Detail> details;
  // If there were too many pieces to follow: how far the data may stray unseen, and where.
  double unresolved = 0;
  Point unresolved_point;
  double size = 0;  // The largest value seen.
};

// Empty for most expressions, and then quick.
Survey survey(const Domain& domain, const Expression& expression);

}  // namespace dtn
