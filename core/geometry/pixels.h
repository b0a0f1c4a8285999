// Square pixels over a body's bounding square, row by row from the top. A solid has layers of them,
// which fill its height from the lowest up. A plain value.
#pragma once

#include "core/geometry/body.h"

namespace dtn {

struct Pixels {
  using Index = Eigen::Index;

  // By default, with as many layers as make the voxels nearest to cubes.
  Pixels(const Body& body, int per_side, int layer_count = 0);
  // This many to a side in the plane, and about this many in all for a solid.
  static Pixels suited(const Body& body, int plane_side, int solid_size);

  Index size() const { return Index{side} * side * layers; }
  // Its column, row and layer.
  Eigen::Array3i place_of(Index slot) const;
  int slot_of(const Eigen::Array3i& place) const {
    return (place.z() * side + place.y()) * side + place.x();
  }
  // The pixel that the point is in, or else the nearest.
  int slot_near(const Position& position) const {
    return slot_of(place_at(position).cast<int>().max(0).min(counts() - 1));
  }
  // Of a place that is counted in pixels from the corner of the first, and back.
  Position at(const Eigen::Array3d& place) const;
  Eigen::Array3d place_at(const Position& position) const;
  Position center(Index slot) const { return at(place_of(slot).cast<double>() + 0.5); }
  std::vector<Position> centers() const;
  // One pixel's area or volume.
  double measure() const { return std::abs(steps.head(dimension).prod()); }
  Eigen::Array3i counts() const { return {side, side, layers}; }

  int dimension;
  int side;
  int layers = 1;
  Position middle;
  Eigen::Array3d steps;  // From one column, row or layer to the next.
};

}  // namespace dtn
