// Finds all that an expression does on the boundary which an even scan could miss, by branch and
// bound: the boundary is bisected until the expression is smooth on the scale of every piece.
#pragma once

#include <functional>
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

  struct Break {
    Place place;
    std::vector<double>
        exponents;  // Those of r^β on either side, if the data are not smooth there.
  };

  // Where the data jump or have a kink, other than at a corner, or follow a power law. May list a
  // place twice.
  std::vector<Break> breaks;
  // A sample of each piece that is only a few of the scan's steps long, or less.
  std::vector<Witness> witnesses;
  std::vector<Detail> details;
  // If there were too many pieces to follow: how far the data may stray unseen, and where.
  double unresolved = 0;
  Point unresolved_point;
  double size = 0;  // The largest value seen.

  // Takes in that of other edges.
  void add(const Survey& other);
};

// Whether an expression holds on the edge that a place is on.
using Covers = std::function<bool(const Place&)>;

// Empty for most expressions, and then quick. By default of the whole boundary.
Survey survey(const Domain& domain, const Expression& expression, const Covers& covers = {});

}  // namespace dtn
