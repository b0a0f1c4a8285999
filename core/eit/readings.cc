#include "core/eit/readings.h"

namespace dtn {
namespace {

Phasors combined(const PatternField& field, const Matrix& patterns) {
  return {complex_product(field.values, patterns.cast<Complex>()),
          field.errors * patterns.cwiseAbs().colwise().sum()};
}

}  // namespace

Phasors voltages(const ForwardSolution& solution, const Protocol& protocol) {
  return {protocol.read(solution.transfer()), protocol.read_errors(solution.transfer_errors())};
}

Phasors potentials(const ForwardSolution& solution, const Matrix& drives,
                   std::span<const Point> points, std::span<const Point> directions,
                   const Checkpoint& checkpoint) {
  return combined(solution.field(points, directions, checkpoint), drives);
}

Phasors point_jacobian(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Point> points, const Checkpoint& checkpoint) {
  const Index count = std::ssize(points);
  Phasors result{ComplexMatrix::Zero(count, protocol.size()), Matrix::Zero(count, protocol.size())};
  for (const Point axis : {Point(1, 0), Point(0, 1)}) {
    const PatternField slope = solution.field(points, std::vector(count, axis), checkpoint);
    const Phasors u = combined(slope, protocol.drives);
    const Phasors v = combined(slope, protocol.measures);
    // |u v - ũ ṽ| ≤ δu (|ṽ| + δv) + δv |ũ|
    const Matrix u_sizes = u.values.cwiseAbs();
    const Matrix v_bounds = v.values.cwiseAbs() + v.errors;
    for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
      result.values.col(i) -= u.values.col(drive).cwiseProduct(v.values.col(measure));
      result.errors.col(i++) += u.errors.col(drive).cwiseProduct(v_bounds.col(measure)) +
                                v.errors.col(measure).cwiseProduct(u_sizes.col(drive));
    }
  }
  return result;
}

}  // namespace dtn
