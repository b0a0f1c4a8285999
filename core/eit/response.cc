#include "core/eit/response.h"

#include "core/eit/coupling.h"
#include "core/geometry/locate.h"
#include "core/laplace/far_field.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr double kInclusionShare = 0.15;
constexpr int kMaxRounds = 10;
constexpr int kRehearsals = 3;

struct FirstPanels {
  std::vector<Panel> panels;
  std::size_t bytes() const { return panels.size() * sizeof(Panel); }
};

std::vector<Point> electrode_ends(const Body& body) {
  std::vector<Point> ends;
  for (const auto& [loop, begin, end] : body.electrodes()) {
    for (const double s : {begin, end}) ends.push_back(body.domain().loops()[loop].at(s).point);
  }
  return ends;
}

// Without each pattern's mean, which the fit leaves open.
double largest_voltage(const ComplexView& voltages) {
  return (voltages.rowwise() - voltages.colwise().mean()).cwiseAbs().maxCoeff();
}

Matrix magnitudes_of_tails(const SingleLayer& layer, const ComplexMatrix& coefficients) {
  return layer.tails(coefficients.real()) + layer.tails(coefficients.imag());
}

// `field` is linear, and takes and gives a real column for each case.
ComplexMatrix by_parts(const ComplexMatrix& coefficients, const auto& field) {
  if (is_real(coefficients)) return field(coefficients.real());
  const Index cases = coefficients.cols();
  Matrix parts(coefficients.rows(), 2 * cases);
  parts << coefficients.real(), coefficients.imag();
  const Matrix both = field(parts);
  return both.leftCols(cases) + Complex(0, 1) * both.rightCols(cases);
}

// What is unresolved on an element has no low moments, so its field dies away within a few lengths.
void add_near_errors(const SingleLayer& layer, const Vector& tails, const Targets& targets,
                     Vector& errors) {
  const Box box = box_around(targets.points);
  for (Index e = 0; const Element& element : layer.elements()) {
    const double tail = tails[e++];
    if (box.distance(element.middle()) >= 4 * element.length()) continue;
    for (Index i = 0; i < targets.size(); ++i) {
      if (std::norm(targets.points[i] - element.middle()) >
          16 * element.length() * element.length())
        continue;
      const double axis = std::max(element.axis_through(targets.points[i]), 1 + 1e-8);
      const double depth = std::sqrt(axis * axis - 1);
      const double decay =
          tail / std::pow(axis + depth, std::min<Index>(element.basis().size(), 8));
      errors[i] +=
          targets.derivative() ? decay * 20 / (element.length() * std::min(depth, 1.0)) : decay;
    }
  }
}

}  // namespace

Response::Response(std::shared_ptr<const Body> body, Medium medium, double tolerance,
                   const Memo& memo, const Checkpoint& checkpoint)
    : body_(std::move(body)), medium_(std::move(medium)) {
  if (medium_.model == ElectrodeModel::kGap) medium_.zeta.setZero();
  const bool included = medium_.inclusions != nullptr && medium_.contrasts.size() > 0;
  const Memo own = memo.part(fmt::format("{} {} {}", static_cast<int>(medium_.model), included,
                                         key_of_numbers(medium_.zeta)));
  const auto contacts = own.get("contacts", [&] {
    return std::make_shared<Contacts>(*body_, medium_.model, medium_.zeta, included);
  });
  const Index count = body_->electrode_count();
  ComplexMatrix state = contacts->from_patterns;
  ComplexMatrix leaks = ComplexMatrix::Zero(body_->leaks().rows(), count);
  strengths_ = ComplexMatrix::Zero(body_->strengths().rows(), count);
  if (included) solve_inclusions(*contacts, tolerance, memo, checkpoint, state, leaks);

  densities_ = state.topRows(body_->layer().size());
  strengths_ += mixed_product(body_->strengths(), densities_);
  const Eigen::RowVectorXcd ground = state.bottomRows(count).colwise().mean();
  transfer_ = state.bottomRows(count).rowwise() - ground;
  strengths_.row(0) -= ground;
  estimate_errors(leaks + mixed_product(body_->leaks(), densities_));
}

void Response::solve_inclusions(const Contacts& contacts, double tolerance, const Memo& memo,
                                const Checkpoint& checkpoint, ComplexMatrix& state,
                                ComplexMatrix& leaks) {
  const Index count = body_->electrode_count();
  const Inclusions& inclusions = *medium_.inclusions;
  const Memo own = memo.if_familiar(inclusions.key()).part(inclusions.key());
  const std::string contacts_key =
      fmt::format("{} {}", static_cast<int>(medium_.model), key_of_numbers(medium_.zeta));
  std::vector<Panel> panels = own.get("panels",
                                      [&] {
                                        return std::make_shared<FirstPanels>(
                                            first_panels(inclusions, electrode_ends(*body_)));
                                      })
                                  ->panels;
  const auto solve_with = [&](ComplexMatrix feedback, const ComplexMatrix& incident) {
    charges_ = interfaces_->solve(medium_.contrasts, std::move(feedback), incident);
    panel_tails_ = interfaces_->tails(charges_);
  };
  const auto refined = [&] {
    return interfaces_->refined(
        panel_tails_, kInclusionShare * tolerance * largest_voltage(state.bottomRows(count)));
  };

  std::shared_ptr<const Coupling> coupling;
  for (int round = 0; !panels.empty() && round < kMaxRounds; ++round) {
    if (checkpoint) checkpoint();
    const Memo shape = own.part(key_of_numbers(panels));
    const auto fluxes = shape.get("fluxes", [&] {
      return std::make_shared<FreeFluxes>(
          *body_,
          std::make_shared<Interfaces>(medium_.inclusions, panels, body_->domain().diameter()));
    });
    const auto incident = shape.get("incident " + contacts_key, [&] {
      return std::make_shared<Incident>(*body_, *fluxes, contacts);
    });
    interfaces_ = fluxes->interfaces;
    // The body's answer to the inclusions costs the most, and changes little in which panels are
    // needed, so the first rounds do without it.
    if (round < kRehearsals && !coupling) {
      solve_with(fluxes->own_flux, incident->flux);
      if (panels = refined(); !panels.empty()) continue;
    }
    coupling = shape.get("coupling", [&] { return std::make_shared<Coupling>(*body_, *fluxes); });
    const auto reduced = shape.get("reduced " + contacts_key, [&] {
      return std::make_shared<Reduced>(*body_, *fluxes, *coupling, contacts);
    });
    solve_with(reduced->feedback, incident->flux);
    state = contacts.from_patterns + complex_product(reduced->state, charges_);
    panels = refined();
  }
  strengths_ = mixed_product(coupling->strengths, charges_);
  const ComplexMatrix flux = mixed_product(coupling->check_flux, charges_);
  leaks.real() = body_->leaks_of(strengths_.real(), flux.real());
  if (!is_real(charges_)) leaks.imag() = body_->leaks_of(strengths_.imag(), flux.imag());
}

// By reciprocity, a leak changes a voltage by at most itself times the largest voltage of a unit
// pattern. What the layers leave unresolved enters only as a product of two patterns' tails.
void Response::estimate_errors(const ComplexMatrix& leaks) {
  const double largest = largest_voltage(transfer_);
  const Matrix lost = leaks.cwiseAbs();
  electrode_tails_ = magnitudes_of_tails(body_->layer(), densities_);
  const bool exact =
      medium_.model == ElectrodeModel::kGap || body_->layer().size() == body_->electrode_count();
  const double floor = exact ? 1e-10 : ElectrodeBasis::kResolution;
  const Matrix of_electrodes =
      transposed_product(electrode_tails_, electrode_tails_).array() + floor * largest;
  errors_ = of_electrodes.rowwise() + largest * lost.colwise().sum();
  causes_ = {.sources = lost.colwise().sum().maxCoeff(),
             .electrodes = of_electrodes.maxCoeff() / largest};
  Index worst = 0;
  lost.rowwise().maxCoeff().maxCoeff(&worst);
  worst_point_ = body_->model().collocation.checks[worst].point;
  if (!interfaces_) return;

  const Matrix of_panels = transposed_product(panel_tails_, panel_tails_);
  errors_ += of_panels;
  causes_.inclusions = of_panels.maxCoeff() / largest;
  panel_tails_.rowwise().maxCoeff().maxCoeff(&worst);
  if (causes_.inclusions > causes_.sources)
    worst_point_ = interfaces_->layer().elements()[worst].middle();
}

ComplexMatrix Response::outer_field(const Targets& targets) const {
  const auto of_sources = [&](const Matrix& part) {
    return field_of_sources(body_->model().sources, part, targets);
  };
  const auto of_electrodes = [&](const Matrix& part) {
    return body_->layer().field(targets, body_->gains().asDiagonal() * part);
  };
  return by_parts(strengths_, of_sources) + by_parts(densities_, of_electrodes);
}

PatternField Response::field(const Targets& targets, const Checkpoint& checkpoint) const {
  PatternField result{.values = ComplexMatrix(targets.size(), transfer_.cols()),
                      .errors = field_errors(targets)};
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    if (checkpoint) checkpoint();
    const Targets block = targets.block(first);
    auto rows = result.values.middleRows(first, block.size());
    rows = outer_field(block);
    if (!interfaces_) continue;
    rows += by_parts(charges_,
                     [&](const Matrix& part) { return interfaces_->layer().field(block, part); });
  }
  return result;
}

Vector Response::field_errors(const Targets& targets) const {
  const Domain& domain = body_->domain();
  Vector errors = Vector::Constant(targets.size(), errors_.maxCoeff());
  const double shortest =
      domain.perimeter() / static_cast<double>(body_->model().collocation.checks.size());
  // A depth that is up to a fifth too small will do, so one search serves its neighbours too.
  Point searched;
  double depth = 0;
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i) {
    if (10 * length(targets.points[i] - searched) >= depth) {
      searched = targets.points[i];
      depth = std::abs(domain.nearest(searched).height);
    }
    errors[i] /= depth - length(targets.points[i] - searched) + shortest;
  }
  errors.array() *= concentrations(body_->model().collocation, domain.diameter(), targets).array();
  if (medium_.model == ElectrodeModel::kComplete) {
    add_near_errors(
        body_->layer(),
        electrode_tails_.rowwise().maxCoeff().array() + std::sqrt(ElectrodeBasis::kResolution),
        targets, errors);
  }
  if (interfaces_)
    add_near_errors(interfaces_->layer(), panel_tails_.rowwise().maxCoeff(), targets, errors);
  return errors;
}

std::size_t Response::bytes() const {
  return complex_bytes(densities_) + 2 * complex_bytes(charges_) + complex_bytes(strengths_) +
         2 * complex_bytes(transfer_);
}

}  // namespace dtn
