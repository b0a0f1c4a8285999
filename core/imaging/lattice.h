// A solution's fields at the centres of pixels, each of which stands for a small object. It is far
// cheaper than integrating over the pixels. Imaginary parts are left out.
#pragma once

#include "core/eit/forward_model.h"

namespace dtn {

struct Lattice {
  Lattice(const ForwardSolution& solution, int pixels, const Checkpoint& checkpoint = {});

  // By each pixel's conductivity, with a row for each point and a column for each reading.
  Matrix jacobian(const Protocol& protocol) const;
  // What a change at each point does to the transfer matrix, to first order.
  Matrix transfer_change(const Vector& change) const;
  // The centre of the points' mass.
  Point middle() const;
  std::size_t bytes() const { return 3 * bytes_of(slopes_x); }

  double pitch = 0;
  // The pixels that are well inside the body: their numbers, centres and depths.
  std::vector<Index> slots;
  std::vector<Point> points;
  std::vector<double> depths;
  // Times the pitch, with a column for each unit pattern.
  Matrix slopes_x;
  Matrix slopes_y;
};

}  // namespace dtn
