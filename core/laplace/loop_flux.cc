#include "core/laplace/loop_flux.h"

#include "core/laplace/influence.h"

namespace dtn {
namespace {

// By Gauss's law, a unit charge in a hole sends 2π through that hole's loop and -2π through the
// outline. No other source sends any net flux through any loop.
Matrix gauss_rows(const Operator& op) {
  const Sources& sources = op.model().sources;
  Matrix rows = Matrix::Zero(std::ssize(op.domain().loops()), sources.size());
  for (Index column = 1; const Point charge : sources.charges) {
    rows(op.domain().nearest(charge).place.loop, column) += 2 * kPi;
    rows(0, column++) -= 2 * kPi;
  }
  return rows;
}

}  // namespace

// By Green's identity the error is ∮ e ∂ω/∂ν, where e is the error on the boundary and ω is 1 on
// the loop and 0 on the others, and ∮ |∂ω/∂ν| is twice the flux of ω through its own loop. On a
// free edge, the misfit is itself an error of the flux.
Answer loop_flux(const Operator& op, const Fit& fit) {
  const Matrix rows = gauss_rows(op);
  const BoundaryFit& model = op.model();
  const Fit indicators = op.fit([&](std::span<const Place> places) {
    Matrix values = Matrix::Zero(std::ssize(places), rows.rows());
    for (Index i = 0; i < values.rows(); ++i) {
      const double robin = model.condition.robin_at(places[i]);
      values(i, places[i].loop) = robin == kHeld ? 1 : robin;
    }
    return values;
  });
  const Vector capacities = product(rows, indicators.strengths).diagonal().cwiseAbs();
  const Vector misfits = op.influence().largest_errors(fit.quality.misfit);
  const Eigen::RowVectorXd leaked = kPeakAllowance * op.leaked_currents(fit.quality).transpose();
  const Matrix rounding = kEpsilon * product(rows.cwiseAbs(), fit.strengths.cwiseAbs());
  return {.values = product(rows, fit.strengths),
          .errors = (2 * capacities * misfits.transpose() + rounding).rowwise() + leaked};
}

Vector loop_flux_accuracy(const Quality& quality, const Answer& totals) {
  const Vector size = column_sizes(totals.values).cwiseMax(quality.data_size).cwiseMax(1e-300);
  return column_sizes(totals.errors).cwiseQuotient(kFluxAllowance * size);
}

}  // namespace dtn
