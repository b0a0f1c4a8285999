#include "core/eit/boundary/trig_matrix.h"

#include "core/checkpoint.h"
#include "core/geometry/locate.h"
#include "core/laplace/boundary_rule.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr int kTrigRounds = 14;

Matrix modes_at(const TrigBasis& basis, std::span<const Place> places) {
  Matrix values(places.size(), 2 * basis.modes);
  for (Index i = 0; const Place& place : places) values.row(i++) = basis.at(place.s);
  return values;
}

// The inclusions add a potential that is zero on the boundary. By Green's identity its flux against
// a mode is minus their charge against that mode's own potential.
void add_inclusions(const Operator& op, const TrigTask& task, const Fit& fit, TrigMatrix& matrix,
                    Matrix& misfits) {
  const Collocation& collocation = op.model().collocation;
  const double allowed = task.tolerance * matrix.entries.values.cwiseAbs().maxCoeff() / 4;
  std::vector<Panel> panels = first_panels(*task.inclusions, {});
  for (int round = 1;; ++round) {
    checkpoint();
    const Interfaces interfaces(task.inclusions, panels, op.domain().diameter());
    const SingleLayer& layer = interfaces.layer();
    const Matrix at_checks = layer.rows({.points = points_of(collocation.checks)});
    const Matrix images =
        op.fit_values(-layer.rows({.points = points_of(collocation.points)}), -at_checks).strengths;
    const auto source_flux = [&](std::span<const Place> places) {
      return op.rows({points_of(places), normals_of(places)});
    };
    const Matrix at_nodes = source_flux(interfaces.nodes());
    const Matrix outputs =
        -product(op.rows({.points = points_of(interfaces.nodes())}), fit.strengths).transpose() *
        layer.charges().asDiagonal();
    const Interfaces::Solution solution = interfaces.solve(
        task.contrasts, interfaces.own_flux(Interfaces::At::kNodes) + product(at_nodes, images), {},
        product(at_nodes, fit.strengths), outputs.cast<Complex>());
    const ComplexMatrix& charges = solution.charges;
    const ComplexMatrix strengths = mixed_product(images, charges);
    const Interfaces::Residual residual = interfaces.residual(
        task.contrasts, solution,
        mixed_product(interfaces.own_flux(Interfaces::At::kChecks), charges) +
            mixed_product(source_flux(interfaces.places(Interfaces::At::kChecks)),
                          strengths + fit.strengths));
    panels = refined_panels(*task.inclusions, panels, residual.shares, allowed);
    if (!panels.empty() && round < kTrigRounds) continue;

    matrix.entries.values += mixed_product(outputs, charges);
    matrix.entries.errors += residual.errors;
    misfits += collocation.patch_maxima(
        mixed_product(op.model().at_checks(images) + at_checks, charges).cwiseAbs());
    matrix.close = close_panels(interfaces, op.domain(), collocation);
    for (const ClosePanel& close : matrix.close) {
      if (close.unseen) misfits.row(close.patch) += interfaces.charge_on(close.panel, charges);
    }
    return;
  }
}

}  // namespace

// The map is symmetric, so a mode's misfit changes an entry by at most itself times the other
// mode's flux.
TrigMatrix trig_matrix(const Operator& op, const TrigTask& task) {
  const Fit fit =
      op.fit([&](std::span<const Place> places) { return modes_at(task.basis, places); });
  const BoundaryRule rule = boundary_rule(op);
  const Vector weights =
      Vector::Map(rule.root_weights.data(), std::ssize(rule.root_weights)).cwiseAbs2();
  Matrix flux = weights.asDiagonal() *
                op.evaluate(fit, {points_of(rule.places), normals_of(rule.places)}).values;
  flux =
      flux.array().isNaN().select(0, flux);  // Nodes that rounding puts on a corner weigh nothing.
  const Matrix entries = transposed_product(modes_at(task.basis, rule.places), flux);

  TrigMatrix matrix{
      .entries = {(entries + entries.transpose()) / 2, (entries - entries.transpose()).cwiseAbs()}};
  matrix.fit_error = matrix.entries.errors.maxCoeff();
  Matrix misfits = fit.quality.misfit;
  if (task.contrasts.size() > 0) add_inclusions(op, task, fit, matrix, misfits);
  const Matrix effects = kPeakAllowance * flux.cwiseAbs().colwise().sum().transpose() *
                         column_sizes(misfits).transpose();
  matrix.entries.errors += (effects + effects.transpose()) / 2;
  matrix.fit_error += effects.maxCoeff();
  misfits.rowwise().maxCoeff().maxCoeff(&matrix.worst_patch);
  return matrix;
}

}  // namespace dtn
