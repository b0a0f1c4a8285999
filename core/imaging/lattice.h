// A solution's fields at the centres of pixels, each of which stands for a small object. It is far
// cheaper than integrating over the pixels. Imaginary parts are left out.
#pragma once

#include "core/eit/forward_model.h"

namespace dtn {

struct Lattice {
  Lattice(const ForwardSolution& solution, const Pixels& over);

  // By each pixel's conductivity, with a row for each point and a column for each reading.
  Matrix jacobian(const Protocol& protocol) const;
  // What a change at each point does to the transfer matrix, to first order.
  Matrix transfer_change(const Vector& change) const;
  // The centre of the points' mass.
  Position middle() const;
  std::size_t bytes() const { return (slopes.size() + 1) * bytes_of(slopes.front()); }

  Pixels pixels;
  // Those that are well inside the body: their numbers, centres and depths.
  std::vector<Index> slots;
  std::vector<Position> points;
  std::vector<double> depths;
  // Along each axis, times the root of a pixel's measure, with a column for each unit pattern.
  std::vector<Matrix> slopes;
};

}  // namespace dtn
