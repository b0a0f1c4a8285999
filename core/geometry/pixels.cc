#include "core/geometry/pixels.h"

namespace dtn {

Pixels::Pixels(const Body& body, int per_side, int layer_count)
    : dimension(body.dimension()), side(per_side), middle(body.extent().center()) {
  const Position sizes = body.extent().sizes();
  const double pitch = sizes.head<2>().maxCoeff() / side;
  if (dimension == 3) {
    layers = layer_count > 0
                 ? layer_count
                 : static_cast<int>(std::clamp(std::round(sizes.z() / pitch), 1.0, 1e6));
  }
  steps << pitch, -pitch, sizes.z() / layers;
}

Pixels Pixels::suited(const Body& body, int plane_side, int solid_size) {
  if (body.dimension() == 2) return {body, plane_side};
  int side = 2;
  while (side < plane_side && Pixels(body, side + 1).size() <= solid_size) ++side;
  return {body, side, std::clamp(Pixels(body, side).layers, 1, solid_size / (side * side))};
}

Eigen::Array3i Pixels::place_of(Index slot) const {
  return Eigen::Array3<Index>(slot % side, slot / side % side, slot / side / side).cast<int>();
}

Position Pixels::at(const Eigen::Array3d& place) const {
  return middle.array() + steps * (place - counts().cast<double>() / 2);
}

Eigen::Array3d Pixels::place_at(const Position& position) const {
  return (steps == 0).select(0, (position - middle).array() / steps) + counts().cast<double>() / 2;
}

std::vector<Position> Pixels::centers() const {
  std::vector<Position> all(size());
  for (Index slot = 0; slot < size(); ++slot) all[slot] = center(slot);
  return all;
}

}  // namespace dtn
