// The part of a tile's fit that does not depend on the source's values.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/numerics/least_squares.h"
#include "core/poisson/polynomial.h"

namespace dtn {

struct Stencil {
  // Points are in the frame's own coordinates.
  Stencil(std::vector<Point> fitted_points, std::vector<Point> check_points, int highest_degree,
          double aspect);

  std::vector<Point> fitted;
  std::vector<Point> checks;
  int degree;
  LeastSquares factors;
  Matrix check_rows;

  // For sampled sources: which samples are fitted, and on what frame.
  std::vector<Index> samples;
  Frame frame;

  std::size_t bytes() const;
};

// What a stencil is for. All the tiles that lie wholly inside can share one.
enum class Extent : std::uint8_t { kWhole, kTile, kAnyInnerTile };

// Gives a fitter its stencils, which do not depend on the source and so are worth keeping.
using Stencils = std::function<std::shared_ptr<const Stencil>(const Frame&, Extent)>;

}  // namespace dtn
