// Where a solid's electrodes are. Messages number them from 1.
#pragma once

#include "core/eit/electrodes.h"
#include "core/geometry/pad.h"

namespace dtn {

// As users give it. Without a size or nodes it is a point.
struct SolidElectrode {
  Position center = Position::Zero();
  double width = 0;
  double height = 0;
  double radius = 0;
  std::vector<int> nodes;  // Of the solid's own tetrahedra, in place of all else.
};

// Centres that are even by arc length around the solid's section at this height. The first is at
// the user's point, or by default the rightmost.
std::vector<Position> ring_around(const Solid& solid, double height, int count,
                                  std::optional<Point> first, bool clockwise);

// Moves each centre to the nearest boundary. Throws if one is far from it or reaches beyond it, or
// two overlap or touch.
std::vector<Pad> place_electrodes(const Solid& solid, std::span<const SolidElectrode> electrodes);

inline Vector areas_of(std::span<const Pad> pads) {
  return Vector::NullaryExpr(std::ssize(pads), [&](Index l) { return pads[l].area; });
}

}  // namespace dtn
