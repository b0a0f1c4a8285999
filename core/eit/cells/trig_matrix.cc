#include "core/eit/cells/trig_matrix.h"

#include "core/eit/cells/coefficients.h"
#include "core/eit/cells/plane_cells.h"
#include "core/numerics/quadrature.h"

namespace dtn {
namespace {

constexpr int kCellsPerWave = 5;

// The modes on one side: exact at its ends, and between them the best fit to their slopes. The
// side's own functions are orthogonal under the weight 1 / t (1 - t).
Tie tie_of(const BoundarySide& side, const TrigBasis& basis, const Polynomials& polynomials) {
  static const GaussRule rule = gauss_legendre(8);
  const auto [from, to] = side.corners;
  Matrix shapes = Matrix::Zero(polynomials.size, Index{2} * basis.modes);
  shapes.row(from) = basis.at(side.begin);
  shapes.row(to) = basis.at(side.end);
  Matrix moments = 0 * shapes;
  Vector norms = Vector::Constant(polynomials.size, 1e-300);
  for (std::size_t q = 0; q < rule.nodes.size(); ++q) {
    const double t = (1 + rule.nodes[q]) / 2;
    const Vector values = polynomials.values(
        (1 - t) * Barycentric::Unit(from) + t * Barycentric::Unit(to), polynomials.size);
    const Vector weighted = rule.weights[q] / (t * (1 - t)) * values;
    moments += weighted * (basis.at(std::lerp(side.begin, side.end, t)) -
                           (1 - t) * shapes.row(from) - t * shapes.row(to));
    norms += weighted.cwiseProduct(values);
  }
  shapes.bottomRows(polynomials.size - 3) =
      (norms.cwiseInverse().asDiagonal() * moments).bottomRows(polynomials.size - 3);
  return {side.cell, 0, std::abs(side.end - side.begin) * polynomials.sides[side.opposite()].mass,
          shapes};
}

}  // namespace

Phasors trig_matrix(const CellOperator& op, const TrigBasis& basis, const Medium& medium,
                    double aim) {
  const auto& geometry = dynamic_cast<const PlaneCells&>(op.geometry());
  const int ports = 2 * basis.modes;
  const double wave = basis.perimeter / basis.modes;
  const auto discretise = [&](const Simplices& finer, int degree) {
    auto [mesh, boundary] = geometry.clipped(finer, medium);
    const Polynomials& polynomials = Polynomials::of(2, degree);
    std::vector<Tie> ties;
    ties.reserve(boundary.size());
    for (const BoundarySide& side : boundary) ties.push_back(tie_of(side, basis, polynomials));
    return std::make_shared<Space>(std::move(mesh), polynomials, std::move(ties), ports);
  };
  const auto coefficients = [&](const Space& space) {
    Coefficients result = body_coefficients(space, medium);
    result.conductances =
        ComplexVector::Constant(std::ssize(space.ties()), 2 * kPi / (kLeastResistance * wave));
    return result;
  };
  const Matrix identity = Matrix::Identity(ports, ports);
  const auto drive = [&](const Space& /*space*/, const ComplexMatrix& admittance) {
    return PortProblem::Drive{admittance, identity};
  };
  std::vector<SizeDemand> demands(std::size_t{3} * kCellsPerWave * basis.modes);
  for (double s = 0; SizeDemand & demand : demands)
    demand = {geometry.domain().loops().front().at(s += wave / (3 * kCellsPerWave)).point,
              wave / kCellsPerWave};
  Simplices grid = op.grid();
  refine(grid, demands);

  const Approximation found = op.solve({refine_marked,
                                        discretise,
                                        coefficients,
                                        drive,
                                        {identity, Eigen::MatrixXi::Zero(ports, ports)}},
                                       std::move(grid), medium, aim);
  const double penalty = found.scales[0] * found.scales[0] * kLeastResistance * wave;
  // The modes themselves are only approximated, which no residual shows.
  const double of_modes = found.entry_errors.maxCoeff() / 10;
  return {found.form, found.allowance * (found.entry_errors.array() + of_modes) + penalty};
}

}  // namespace dtn
