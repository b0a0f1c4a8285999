// The part of a tile's fit that does not depend on the source's values.
#pragma once

#include <string>
#include <vector>

#include "core/linalg/least_squares.h"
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

std::string key_of(const Frame& frame);

}  // namespace dtn
