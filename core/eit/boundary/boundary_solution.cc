#include "core/eit/boundary/boundary_solution.h"

#include "core/checkpoint.h"
#include "core/eit/boundary/by_parts.h"
#include "core/error.h"

namespace dtn {
namespace {

constexpr double kInclusionShare = 0.15;
// Of the tolerance. Proxies that err by more are given up, and none are tried where that is likely.
constexpr double kProxyShare = 0.05;
constexpr double kTightestForProxies = 1e-7;
constexpr int kPanelRounds = 14;
constexpr int kRehearsals = 3;
// One refinement removes an excess up to this, which spares the rehearsal that would confirm it.
constexpr double kSafeExcess = 300;
constexpr int kMostParts = 4;
constexpr Index kMostCoefficientsToDouble = 2000;

ComplexMatrix centered_voltages(const ElectrodeOperator& op, const ComplexMatrix& states) {
  const auto voltages = states.bottomRows(op.electrode_count());
  return voltages.rowwise() - voltages.colwise().mean();
}

// That of the next ratio of conductivities, away from 1, that is a power of 4.
Complex rounded_contrast(Complex contrast) {
  const double step = std::log(4) / 2;
  const double steps = std::ceil(std::atanh(std::min(std::abs(contrast), 1.0)) / step - 1e-9);
  return std::copysign(std::tanh(steps * step), contrast.real());
}

// The body's answer to the inclusions and the estimate cost the most, and change little in which
// panels are needed, so the first rounds do without them. They round the contrasts, so that similar
// media get the same panels and share that answer.
std::vector<Panel> rehearse(const ElectrodeOperator& op, const ComplexVector& given,
                            double tolerance, WarmStart& start) {
  const ComplexVector contrasts = given.unaryExpr(&rounded_contrast);
  if (start.plan.tolerance == tolerance && start.plan.contrasts == contrasts)
    return start.plan.panels;
  std::vector<Panel> panels = start.coarsest_panels(op);
  const double allowed =
      kInclusionShare * tolerance *
      centered_voltages(op, start.contacts().from_patterns).cwiseAbs().maxCoeff();
  for (int round = 0; round < kRehearsals; ++round) {
    checkpoint();
    const Stages& free = start.free_stages(op, panels);
    const Matrix shares = free.interfaces->likely_shares(
        free.interfaces->solve(contrasts, *free.own_flux, {}, *free.incident, ComplexMatrix())
            .charges);
    std::vector<Panel> finer = refined_panels(start.inclusions(), panels, shares, allowed);
    if (finer.empty()) break;
    panels = std::move(finer);
    if (shares.colwise().sum().maxCoeff() < kSafeExcess * allowed) break;
  }
  start.plan = {contrasts, tolerance, panels};
  return panels;
}

}  // namespace

BoundarySolution::BoundarySolution(std::shared_ptr<const ElectrodeOperator> op, Medium medium,
                                   double tolerance, WarmStart& start)
    : op_(std::move(op)), medium_(std::move(medium)) {
  if (medium_.model == ElectrodeModel::kGap) medium_.zeta.setZero();
  if (!medium_.has_inclusions()) medium_.inclusions = nullptr;
  start.retain(*op_, medium_.model, medium_.zeta, medium_.inclusions);
  if (medium_.inclusions) {
    if (!medium_.inclusions->overlap().empty()) {
      throw Error(Fault::kGeometry, "{}; the boundary engine needs a gap there",
                  medium_.inclusions->overlap());
    }
    contrasts_ = medium_.inclusions->contrasts(medium_.conductivities);
    solve_inclusions(tolerance, start);
  } else {
    set_state(start.contacts().from_patterns, start.contacts(), {});
  }
}

Interfaces::Residual BoundarySolution::solve_on(const Stages& stages, const Reduced& reduced,
                                                const Contacts& contacts) {
  interfaces_ = stages.interfaces;
  const Interfaces::Solution solution =
      interfaces_->solve(contrasts_, reduced.feedback().real, reduced.feedback().imag,
                         *stages.incident, reduced.voltages());
  charges_ = solution.charges;
  const CheckRows& checks = *stages.checks;
  const Response& response = reduced.response();
  const ComplexMatrix stand_ins = reduced.stand_ins(charges_);
  set_state(contacts.from_patterns + response.states.times(stand_ins), contacts,
            {.strengths = mixed_product(response.coupling->strengths, stand_ins),
             .wall_flux = mixed_product(checks.wall_flux, charges_),
             .potentials = mixed_product(response.coupling->potentials, stand_ins)});

  Interfaces::Residual residual =
      interfaces_->residual(contrasts_, solution,
                            mixed_product(checks.own_flux, charges_) +
                                mixed_product(checks.outer_flux.sources, strengths_) +
                                mixed_product(checks.outer_flux.electrodes, densities_));
  errors_ += residual.errors;
  causes_.inclusions = residual.errors.maxCoeff() / largest_voltage();
  panel_tails_ = interfaces_->tails(charges_).rowwise().maxCoeff();
  panel_residuals_ = residual.sizes.rowwise().maxCoeff();
  Index worst = 0;
  residual.shares.rowwise().maxCoeff().maxCoeff(&worst);
  if (causes_.inclusions > error() / 2)
    worst_point_ = interfaces_->layer().elements()[worst].middle();
  return residual;
}

void BoundarySolution::solve_inclusions(double tolerance, WarmStart& start) {
  std::vector<Panel> panels = rehearse(*op_, contrasts_, tolerance, start);
  bool compress = tolerance >= kTightestForProxies;
  for (int round = 0; !panels.empty() && round < kPanelRounds; ++round) {
    checkpoint();
    Stages& stages = start.free_stages(*op_, panels);
    const Reduced& reduced = start.reduce(*op_, stages, compress);
    const Interfaces::Residual residual = solve_on(stages, reduced, start.contacts());
    // New panels cost a new answer of the body, so they may have what the other causes leave.
    if (error() <= tolerance && causes_.inclusions <= 2 * kInclusionShare * tolerance) break;
    if (reduced.stand_in_error(*op_, *stages.checks, charges_) > kProxyShare * tolerance) {
      compress = false;
      continue;
    }
    // Finer panels are no use while the body errs far more.
    const double allowed = std::max(kInclusionShare * tolerance, causes_.sources / 30);
    panels =
        refined_panels(*medium_.inclusions, panels, residual.shares, allowed * largest_voltage());
  }
}

// By reciprocity, a residual of flux changes a voltage by at most itself times the largest voltage
// of a unit pattern.
void BoundarySolution::set_state(const ComplexMatrix& state, const Contacts& contacts,
                                 const Added& added) {
  const Index count = op_->electrode_count();
  const Collocation& collocation = op_->model().collocation;
  const Eigen::RowVectorXcd ground = state.bottomRows(count).colwise().mean();
  transfer_ = state.bottomRows(count).rowwise() - ground;
  densities_ = state.topRows(op_->layer().size());
  const ComplexMatrix kept =
      by_parts(densities_, [&](const Matrix& part) { return op_->groups().condense(part); });
  strengths_ = mixed_product(op_->images().strengths, kept);
  strengths_.row(0) -= ground;

  ComplexMatrix check_flux = mixed_product(op_->images().check_flux, kept);
  Eigen::RowVectorXd unseen = Eigen::RowVectorXd::Zero(count);
  if (interfaces_) {
    strengths_ += added.strengths;
    check_flux += added.wall_flux;
    close_ = close_panels(*interfaces_, op_->domain(), collocation);
    for (const auto& [panel, patch, detail, is_unseen] : close_) {
      if (is_unseen)
        unseen += op_->insulation().residual_weight(detail.spacing,
                                                    collocation.patches[patch].middle.point) *
                  interfaces_->charge_on(panel, charges_);
    }
  }

  const Matrix lost = op_->insulation().flux_residuals(strengths_, check_flux);
  const Eigen::RowVectorXd of_sources = lost.colwise().sum() + unseen;
  Contacts::Residual residual = contacts.residual(*op_, state, added.potentials);
  const bool exact = medium_.model == ElectrodeModel::kGap || op_->layer().size() == count;
  residual.errors.array() += (exact ? 1e-10 : ElectrodeBasis::kResolution) * largest_voltage();
  errors_ = residual.errors.rowwise() + largest_voltage() * of_sources;
  causes_ = {.sources = of_sources.maxCoeff(),
             .electrodes = residual.errors.maxCoeff() / largest_voltage()};
  electrode_tails_ = residual.tails.rowwise().maxCoeff();

  Index worst = 0;
  electrode_tails_.maxCoeff(&worst);
  collocation.patch_maxima(lost).rowwise().maxCoeff().maxCoeff(&worst_patch_);
  worst_point_ = causes_.sources > causes_.electrodes
                     ? collocation.patches[worst_patch_].middle.point
                     : op_->layer().elements()[worst].middle();
}

bool BoundarySolution::refine(Resolution& resolution, double aim) const {
  const double worth = std::max(aim / 3, error() / 10);
  const bool of_electrodes = causes_.electrodes > std::max(worth, 3 * ElectrodeBasis::kResolution);
  if ((causes_.sources > worth || (of_electrodes && !close_.empty())) &&
      resolution.add_sources(op_->domain(), close_, op_->model().collocation.patches[worst_patch_]))
    return true;
  if (!of_electrodes || resolution.parts >= kMostParts ||
      op_->layer().size() > kMostCoefficientsToDouble)
    return false;
  resolution.parts *= 2;
  return true;
}

std::size_t BoundarySolution::bytes() const {
  return complex_bytes(densities_) + 2 * complex_bytes(charges_) + complex_bytes(strengths_) +
         2 * complex_bytes(transfer_) + (interfaces_ ? interfaces_->bytes() : 0);
}

}  // namespace dtn
