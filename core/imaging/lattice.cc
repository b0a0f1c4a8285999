#include "core/imaging/lattice.h"

namespace dtn {

Lattice::Lattice(const ForwardSolution& solution, const Pixels& over) : pixels(over) {
  // Any nearer to an electrode's rim, the field says little of its pixel.
  const double least_depth = pixels.steps.head(pixels.dimension).abs().minCoeff() / 4;
  for (Index slot = 0; slot < pixels.size(); ++slot) {
    if (const double depth = -solution.body().height_above(pixels.center(slot));
        depth > least_depth) {
      slots.push_back(slot);
      points.push_back(pixels.center(slot));
      depths.push_back(depth);
    }
  }
  for (int axis = 0; axis < pixels.dimension; ++axis) {
    const std::vector<Position> directions(points.size(), Position::Unit(axis));
    const Matrix own =
        solution.field(unit_patterns(solution.transfer().rows()), points, directions).values.real();
    slopes.emplace_back(own.array().isFinite().select(std::sqrt(pixels.measure()) * own, 0));
  }
}

Matrix Lattice::jacobian(const Protocol& protocol) const {
  Matrix result = Matrix::Zero(std::ssize(points), protocol.size());
  for (const Matrix& own : slopes) {
    const Matrix of_drives = product(own, protocol.drives);
    const Matrix of_measures = product(own, protocol.measures);
    for (Index i = 0; const auto& [drive, measure] : protocol.readings)
      result.col(i++) -= of_drives.col(drive).cwiseProduct(of_measures.col(measure));
  }
  return result;
}

Matrix Lattice::transfer_change(const Vector& change) const {
  Matrix result = Matrix::Zero(slopes.front().cols(), slopes.front().cols());
  for (const Matrix& own : slopes) result -= transposed_product(change.asDiagonal() * own, own);
  return result;
}

Position Lattice::middle() const {
  Position sum = Position::Zero();
  for (const Position& point : points) sum += point;
  return sum / points.size();
}

}  // namespace dtn
