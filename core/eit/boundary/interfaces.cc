#include "core/eit/boundary/interfaces.h"

#include <algorithm>

namespace dtn {
namespace {

// Coefficients of a power law fall slowly, so its last two understate what is missed.
constexpr double kCornerAllowance = 3;
// Galerkin's method errs by this share of the square of such a tail.
constexpr double kCornerShare = 0.02;
// Two corners can cancel in the even degrees or in the odd ones, but not in both.
constexpr int kCornerChecks = 2;

std::vector<Element> elements_of(const Inclusions& inclusions, std::span<const Panel> panels) {
  std::vector<Element> elements;
  for (const Panel& panel : panels) {
    elements.emplace_back(inclusions.loops()[panel.inclusion], panel.begin, panel.end,
                          panel_basis(panel.order));
  }
  return elements;
}

// For a function with logarithms at both ends: Gauss's rule in τ, where dt/dτ ∝ (1 - τ²)².
struct CrowdedRule {
  std::vector<double> nodes;
  Matrix to_legendre;  // From the values there.

  CrowdedRule() {
    const GaussRule rule = gauss_legendre(48);
    Vector weights(rule.nodes.size());
    for (Index i = 0; const double tau : rule.nodes) {
      const double square = tau * tau;
      nodes.push_back(tau * (15 - 10 * square + 3 * square * square) / 8);
      weights[i] = rule.weights[i] * 15 * (1 - square) * (1 - square) / 8;
      ++i;
    }
    to_legendre = legendre_transform(nodes, weights, kMaxOrder + kCornerChecks);
  }
};

}  // namespace

Interfaces::Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels,
                       double scale)
    : inclusions_(std::move(inclusions)),
      panels_(std::move(panels)),
      layer_(elements_of(*inclusions_, panels_), scale) {
  for (std::size_t e = 0; e < panels_.size(); ++e) {
    const Element& element = layer_.elements()[e];
    const bool is_projected = feels_corner(element);
    if (is_projected) project_near_flux(e);
    const int checks = panels_[e].order + (is_projected ? kCornerChecks : 1);
    std::ranges::copy(element.nodes(), std::back_inserter(nodes_));
    std::ranges::copy(element.at(panel_basis(checks).far_nodes), std::back_inserter(checks_));
    check_starts_.push_back(std::ssize(checks_));
  }
}

void Interfaces::project_near_flux(std::size_t panel) {
  static const CrowdedRule rule;
  const std::span<const Element> elements = layer_.elements();
  const Element& element = elements[panel];
  // No node may round to a corner.
  const double last = 1 - 2e-12 * element.loop().length() / element.length();
  std::vector<double> t = rule.nodes;
  for (double& node : t) node = std::clamp(node, -last, last);
  const std::vector<Place> places = element.at(t);
  const auto transform = rule.to_legendre.topRows(panels_[panel].order + kCornerChecks);
  const auto is_near = [&](Point point) { return element.is_near(point); };
  for (std::size_t source = 0; source < elements.size(); ++source) {
    // A panel's field continues analytically through it, and so is singular only at its ends.
    if (std::ranges::any_of(elements[source].ends(), is_near))
      projections_.push_back(
          {panel, source, product(transform, layer_.flux_rows_of(source, places))});
  }
}

Matrix Interfaces::own_flux(At where) const {
  const bool checks = where == At::kChecks;
  Matrix flux = layer_.flux_rows(places(where));
  for (const auto& [panel, source, coefficients] : projections_) {
    const int count = panels_[panel].order + (checks ? kCornerChecks : 0);
    flux.block(checks ? check_starts_[panel] : layer_.start(panel), layer_.start(source), count,
               coefficients.cols()) = product(from_legendre(count), coefficients.topRows(count));
  }
  return flux;
}

double Interfaces::corner_allowance(const Panel& panel) const {
  return ends_on_corner(*inclusions_, panel) ? kCornerAllowance : 1;
}

// The charge on each outline sums to zero. Adding that sum to its equations keeps them regular for
// a perfect conductor.
double Interfaces::deflation(const Panel& panel) const {
  return (panel.end - panel.begin) / 2 / inclusions_->loops()[panel.inclusion].length();
}

Interfaces::Solution Interfaces::solve(const ComplexVector& contrasts, const Matrix& feedback,
                                       const Matrix& feedback_imag, ComplexMatrix incident,
                                       const ComplexView& outputs) const {
  const Vector weights = layer_.charges();
  ComplexVector gains(layer_.size());
  Matrix deflations = Matrix::Zero(layer_.size(), contrasts.size());
  for (std::size_t e = 0; const Panel& panel : panels_) {
    const auto own = Eigen::seqN(layer_.start(e++), panel.order);
    gains(own).setConstant(contrasts[panel.inclusion] * (panel.end - panel.begin));
    deflations(own, panel.inclusion).setConstant(deflation(panel));
  }
  // With `system` for the feedback times minus the gains.
  const auto completed = [&](auto system) {
    system.diagonal().array() += 1;
    for (Index j = 0; j < system.cols(); ++j)
      system.col(j) += weights[j] * deflations.col(nodes_[j].loop - Inclusions::kFirstLoop);
    return system;
  };
  incident.array().colwise() *= gains.array();
  if (feedback_imag.size() == 0 && is_real(gains) && is_real(incident) && is_real(outputs)) {
    const Vector factors = -gains.real();
    const auto [charges, adjoint] =
        solve_real_with_adjoint(completed(Matrix(factors.asDiagonal() * feedback)), incident.real(),
                                outputs.real().transpose());
    return {.charges = charges, .adjoint = adjoint};
  }
  ComplexMatrix system = feedback;
  if (feedback_imag.size() > 0) system.imag() = feedback_imag;
  system.array().colwise() *= -gains.array();
  auto [charges, adjoint] =
      solve_with_adjoint(completed(std::move(system)), std::move(incident), outputs.transpose());
  return {.charges = std::move(charges), .adjoint = std::move(adjoint)};
}

// A dual-weighted residual (Becker and Rannacher, 2001). An output is wrong by ∫ ρ w, where ρ is
// the residual and w the adjoint density. On each panel that is Σ ρₙ wₙ 2 / (2n + 1) in Legendre
// coefficients, summed here without signs. The first wₙ that are not known are taken from the last
// two.
Interfaces::Residual Interfaces::residual(const ComplexVector& contrasts, const Solution& solution,
                                          const ComplexMatrix& flux) const {
  const Vector weights = layer_.charges();
  ComplexMatrix totals = ComplexMatrix::Zero(contrasts.size(), flux.cols());
  for (Index j = 0; j < weights.size(); ++j)
    totals.row(nodes_[j].loop - Inclusions::kFirstLoop) += weights[j] * solution.charges.row(j);
  const ComplexMatrix densities = weights.cwiseInverse().asDiagonal() * solution.adjoint;

  Matrix moments(flux.rows(), flux.cols());
  Matrix duals(flux.rows(), densities.cols());
  Residual result{.shares = Matrix(panels_.size(), flux.cols()), .sizes = result.shares};
  for (Index e = 0; const Panel& panel : panels_) {
    const int n = panel.order;
    const Index first = layer_.start(e);
    const int checks = static_cast<int>(check_starts_[e + 1] - check_starts_[e]);
    const auto rows = Eigen::seqN(check_starts_[e], checks);
    ComplexMatrix rho =
        mixed_product(to_legendre(checks), -contrasts[panel.inclusion] * (panel.end - panel.begin) *
                                               flux(rows, Eigen::all));
    rho.topRows(n) += mixed_product(to_legendre(n), solution.charges.middleRows(first, n));
    rho.row(0) += deflation(panel) * totals.row(panel.inclusion);
    auto moment = moments(rows, Eigen::all);
    auto dual = duals(rows, Eigen::all);
    moment = Vector::LinSpaced(checks, 0.5, checks - 0.5).cwiseInverse().asDiagonal() *
             rho.cwiseAbs2().cwiseSqrt() * corner_allowance(panel);
    dual.topRows(n) =
        mixed_product(to_legendre(n), densities.middleRows(first, n)).cwiseAbs2().cwiseSqrt();
    dual.bottomRows(checks - n).rowwise() = (dual.row(n - 1) + dual.row(n - 2)).eval();
    result.shares.row(e) = transposed_product(dual.rowwise().maxCoeff(), moment);
    result.sizes.row(e++) = moment.colwise().sum();
  }
  // Each entry could as well have been found from its transpose, whose quadrature errs differently.
  const Matrix errors = transposed_product(duals, moments);
  result.errors = errors.cwiseMax(errors.transpose());
  result.shares *= column_sizes(errors)
                       .cwiseQuotient(result.shares.colwise().sum().transpose().cwiseMax(1e-300))
                       .asDiagonal();
  return result;
}

Matrix Interfaces::tails(const ComplexMatrix& charges) const {
  Matrix result(panels_.size(), charges.cols());
  for (Index e = 0; const Panel& panel : panels_) {
    const ComplexMatrix highest = mixed_product(to_legendre(panel.order).bottomRows(2),
                                                charges.middleRows(layer_.start(e), panel.order));
    result.row(e++) = 2 * corner_allowance(panel) / panel.order * highest.colwise().norm();
  }
  return result;
}

Matrix Interfaces::likely_shares(const ComplexMatrix& charges) const {
  Matrix shares = tails(charges).cwiseAbs2();
  for (Index e = 0; e < shares.rows(); ++e) {
    if (ends_on_corner(*inclusions_, panels_[e])) shares.row(e) *= kCornerShare;
  }
  return shares;
}

Eigen::RowVectorXd Interfaces::charge_on(Index panel, const ComplexMatrix& charges) const {
  const Matrix& weights = layer_.elements()[panel].basis().far_weights;
  return product(weights, charges.middleRows(layer_.start(panel), weights.cols()).cwiseAbs())
      .colwise()
      .sum();
}

std::size_t Interfaces::bytes() const {
  std::size_t total = 0;
  for (const Projected& one : projections_) total += sizeof(one) + bytes_of(one.coefficients);
  return total + inclusions_->bytes() + panels_.size() * (sizeof(Panel) + sizeof(Element)) +
         3 * checks_.size() * sizeof(Place);
}

}  // namespace dtn
