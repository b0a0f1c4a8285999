#include "core/eit/trig_matrix.h"

#include "core/eit/interfaces.h"
#include "core/geometry/locate.h"
#include "core/laplace/boundary_rule.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr int kMaxRounds = 10;

Matrix modes_at(const TrigTask& task, double perimeter, std::span<const Place> places) {
  Matrix values(places.size(), 2 * task.modes);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index k = 0; k < task.modes; ++k) {
      const Point wave =
          std::polar(std::sqrt(2 / perimeter),
                     2 * kPi * static_cast<double>(k + 1) * (places[i].s - task.start) / perimeter);
      values.block<1, 2>(i, 2 * k) << wave.real(), wave.imag();
    }
  }
  return values;
}

// The inclusions add a potential that is zero on the boundary. By Green's identity its flux against
// a mode is minus their charge against that mode's own potential.
void add_inclusions(const Operator& op, const TrigTask& task, const Fit& fit,
                    const Checkpoint& checkpoint, Phasors& matrix, Vector& misfits) {
  const Collocation& collocation = op.model().collocation;
  const double allowed = task.tolerance * matrix.values.cwiseAbs().maxCoeff() / 4;
  std::vector<Panel> panels = first_panels(*task.inclusions, {});
  for (int round = 1;; ++round) {
    if (checkpoint) checkpoint();
    const Interfaces interfaces(task.inclusions, panels, op.domain().diameter());
    const SingleLayer& layer = interfaces.layer();
    const Matrix at_checks = layer.rows({.points = points_of(collocation.checks)});
    const Matrix images =
        op.fit_values(-layer.rows({.points = points_of(collocation.points)}), -at_checks).strengths;
    const std::vector<Point> points = points_of(interfaces.nodes());
    const Matrix source_flux = op.rows({points, normals_of(interfaces.nodes())});
    const ComplexMatrix charges = interfaces.solve(
        task.contrasts, layer.flux_rows(interfaces.nodes()) + product(source_flux, images),
        product(source_flux, fit.strengths));
    const Matrix tails = interfaces.tails(charges);
    panels = interfaces.refined(tails, allowed);
    if (!panels.empty() && round < kMaxRounds) continue;

    const Matrix potentials =
        layer.charges().asDiagonal() * product(op.rows({.points = points}), fit.strengths);
    matrix.values -= mixed_product(potentials.transpose(), charges);
    matrix.errors += transposed_product(tails, tails);
    misfits += column_sizes((mixed_product(op.check_rows(), mixed_product(images, charges)) +
                             mixed_product(at_checks, charges))
                                .cwiseAbs());
    return;
  }
}

}  // namespace

// The map is symmetric, so a mode's misfit changes an entry by at most itself times the other
// mode's flux.
Phasors trig_matrix(const Operator& op, const TrigTask& task, const Checkpoint& checkpoint) {
  const double perimeter = op.domain().perimeter();
  const Fit fit =
      op.fit([&](std::span<const Place> places) { return modes_at(task, perimeter, places); });
  const BoundaryRule rule = boundary_rule(op);
  const Vector weights =
      Vector::Map(rule.root_weights.data(), std::ssize(rule.root_weights)).cwiseAbs2();
  Matrix flux =
      weights.asDiagonal() *
      op.evaluate(fit, {points_of(rule.places), normals_of(rule.places)}, checkpoint).values;
  flux =
      flux.array().isNaN().select(0, flux);  // Nodes that rounding puts on a corner weigh nothing.
  const Matrix entries = transposed_product(modes_at(task, perimeter, rule.places), flux);

  Phasors matrix{(entries + entries.transpose()) / 2, (entries - entries.transpose()).cwiseAbs()};
  Vector misfits = column_sizes(fit.quality.misfit);
  if (task.contrasts.size() > 0) add_inclusions(op, task, fit, checkpoint, matrix, misfits);
  const Matrix effects =
      kPeakAllowance * flux.cwiseAbs().colwise().sum().transpose() * misfits.transpose();
  matrix.errors += (effects + effects.transpose()) / 2;
  return matrix;
}

}  // namespace dtn
