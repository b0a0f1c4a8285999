// Finds the corners and breaks near a point. Immutable.
#pragma once

#include "core/geometry/box_tree.h"
#include "core/laplace/collocation.h"

namespace dtn {

class SharpPoints {
 public:
  explicit SharpPoints(std::span<const SharpPoint> all);

  // Null if there is none.
  const SharpPoint* nearest(Point point) const;
  // How much a re-entrant corner nearby magnifies the derivatives of a disturbance that comes from
  // this far away: by (distance / ρ)^(1 - α), at a distance ρ from it.
  double concentration(Point point, double distance) const;
  // Whether the point is far enough from all of them for derivatives to be promised.
  bool derivative_promised(Point point) const;

 private:
  std::vector<SharpPoint> all_;
  BoxTree margins_;
};

}  // namespace dtn
