#include "core/eit/readings.h"

#include "core/error.h"

namespace dtn {

Phasors voltages(const ForwardSolution& solution, const Protocol& protocol) {
  return {protocol.read(solution.transfer()), solution.reading_errors(protocol)};
}

Phasors potentials(const ForwardSolution& solution, const Matrix& drives,
                   std::span<const Position> points, std::span<const Position> directions) {
  const Vector sizes = solution.electrode_sizes();
  Phasors result = solution.field(drives, points, directions);
  for (Index k = 0; directions.empty() && k < drives.cols(); ++k) {
    Vector has_voltage(drives.rows());
    for (Index l = 0; l < drives.rows(); ++l)
      has_voltage[l] = sizes[l] > 0 || drives(l, k) == 0 ? 1 : 0;
    if (has_voltage.isOnes(0) || has_voltage.isZero(0)) continue;
    result.values.col(k).array() -=
        has_voltage.dot(solution.transfer().lazyProduct(drives.col(k))) / has_voltage.sum();
  }
  return result;
}

// |u v - ũ ṽ| ≤ δu (|ṽ| + δv) + δv |ũ|
Phasors products(const Phasors& u, const Phasors& v, const Protocol& protocol) {
  Phasors result{ComplexMatrix(u.values.rows(), protocol.size()),
                 Matrix(u.values.rows(), protocol.size())};
  const Matrix u_sizes = u.values.cwiseAbs();
  const Matrix v_bounds = v.values.cwiseAbs() + v.errors;
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    result.values.col(i) = u.values.col(drive).cwiseProduct(v.values.col(measure));
    result.errors.col(i++) = u.errors.col(drive).cwiseProduct(v_bounds.col(measure)) +
                             v.errors.col(measure).cwiseProduct(u_sizes.col(drive));
  }
  return result;
}

Phasors slope_products(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Position> points, std::span<const Position> directions) {
  const Index drives = protocol.drives.cols();
  const Index measures = protocol.measures.cols();
  Matrix both(protocol.drives.rows(), drives + measures);
  both << protocol.drives, protocol.measures;
  const auto [values, errors] = solution.field(both, points, directions);
  return products({values.leftCols(drives), errors.leftCols(drives)},
                  {values.rightCols(measures), errors.rightCols(measures)}, protocol);
}

Phasors point_jacobian(const ForwardSolution& solution, const Protocol& protocol,
                       std::span<const Position> points) {
  Phasors sum{ComplexMatrix::Zero(std::ssize(points), protocol.size()),
              Matrix::Zero(std::ssize(points), protocol.size())};
  for (int axis = 0; axis < solution.body().dimension(); ++axis) {
    const std::vector<Position> directions(points.size(), Position::Unit(axis));
    const auto [values, errors] = slope_products(solution, protocol, points, directions);
    sum.values -= values;
    sum.errors += errors;
  }
  return sum;
}

Phasors contact_jacobian(const ForwardSolution& solution, const Protocol& protocol) {
  const Medium& medium = solution.medium();
  const Vector sizes = solution.electrode_sizes();
  for (Index l = 0; medium.model == ElectrodeModel::kComplete && l < medium.zeta.size(); ++l) {
    if (medium.zeta[l] != 0.0 || sizes[l] == 0) continue;
    throw Error(Fault::kData,
                "electrode {} has the contact impedance 0, where the sensitivity to it is "
                "infinite; give a small positive one",
                l + 1);
  }
  return solution.contact_jacobian(protocol);
}

Phasors applied_to_change(const Phasors& jacobian, const ComplexVector& change) {
  return {complex_product(change.transpose(), jacobian.values).transpose(),
          transposed_product(jacobian.errors, change.cwiseAbs())};
}

Phasors applied_to_weights(const Phasors& jacobian, const ComplexVector& weights) {
  std::vector<Index> used;
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] != 0.0) used.push_back(i);
  }
  return {complex_product(jacobian.values(Eigen::all, used), weights(used)),
          product(jacobian.errors(Eigen::all, used), weights(used).cwiseAbs())};
}

}  // namespace dtn
