#include "core/eit/boundary/interfaces.h"

#include <algorithm>

#include "core/error.h"

namespace dtn {
namespace {

constexpr Index kMaxNodes = 4000;
constexpr int kSmoothOrder = 12;
constexpr int kEdgeOrder = 8;
constexpr int kCornerOrder = 5;
constexpr double kShortest = 1e-8;  // Relative to the outline's length.
constexpr std::size_t kMostKnotsToFollow = 150;
// Coefficients of a power law fall slowly, so its last two understate what is missed.
constexpr double kCornerAllowance = 3;

Index count_nodes(std::span<const Panel> panels) {
  Index total = 0;
  for (const Panel& panel : panels) total += panel.order;
  return total;
}

bool is_corner(const Loop& loop, double s) {
  const std::span<const Joint> joints = loop.joints();
  const auto joint = std::ranges::lower_bound(joints, loop.wrapped(s), {},
                                              [](const Joint& one) { return one.place.s; });
  return joint != joints.end() && joint->place.s == loop.wrapped(s) &&
         joint->kind == Joint::Kind::kCorner;
}

void add_resolved(const Loop& loop, const Panel& panel, std::span<const Point> hot_spots,
                  std::vector<Panel>& panels) {
  const Element element(loop, panel.begin, panel.end, panel_basis(panel.order));
  Matrix normals(panel.order, 2);
  for (Index i = 0; const Place& node : element.nodes())
    normals.row(i++) << node.normal.real(), node.normal.imag();
  const bool resolved =
      product(to_legendre(panel.order).bottomRows(2), normals).norm() < 3e-5 * panel.order &&
      length(loop.at(panel.end).point - loop.at(panel.begin).point) > 0.85 * element.length() &&
      std::ranges::all_of(hot_spots, [&](Point spot) { return element.axis_through(spot) > 1.15; });
  if (resolved || element.length() < kShortest * loop.length()) {
    panels.push_back(panel);
    return;
  }
  const double middle = (panel.begin + panel.end) / 2;
  add_resolved(loop, {panel.begin, middle, panel.inclusion, panel.order}, hot_spots, panels);
  add_resolved(loop, {middle, panel.end, panel.inclusion, panel.order}, hot_spots, panels);
}

// Shrinks towards `corner`, which is one of the panel's ends.
void add_graded(Panel panel, double corner, int levels, std::vector<Panel>& panels) {
  double outer = corner == panel.begin ? panel.end : panel.begin;
  for (int level = 0; level <= levels; ++level) {
    const double inner = level == levels ? corner : std::lerp(corner, outer, 0.25);
    panels.push_back({std::min(inner, outer), std::max(inner, outer), panel.inclusion,
                      level == 0 ? panel.order : kCornerOrder});
    outer = inner;
  }
}

void add_split(const Loop& loop, const Panel& panel, double excess, std::vector<Panel>& panels) {
  const bool at_begin = is_corner(loop, panel.begin);
  const bool at_end = is_corner(loop, panel.end);
  // The energy within h of a corner falls like h^1.3 or faster.
  const int levels = std::clamp(static_cast<int>(std::ceil(std::log(excess) / std::log(12))), 1, 6);
  const double middle = (panel.begin + panel.end) / 2;
  if (at_begin != at_end)
    return add_graded(panel, at_begin ? panel.begin : panel.end, levels, panels);
  if (!at_begin && panel.order < kEdgeOrder)
    return panels.push_back({panel.begin, panel.end, panel.inclusion, kEdgeOrder});
  const int order = at_begin ? kCornerOrder + 1 : panel.order;
  add_graded({panel.begin, middle, panel.inclusion, order}, panel.begin, at_begin ? levels - 1 : 0,
             panels);
  add_graded({middle, panel.end, panel.inclusion, order}, panel.end, at_end ? levels - 1 : 0,
             panels);
}

std::vector<Element> elements_of(const Inclusions& inclusions, std::span<const Panel> panels) {
  std::vector<Element> elements;
  for (const Panel& panel : panels) {
    elements.emplace_back(inclusions.loops()[panel.inclusion], panel.begin, panel.end,
                          panel_basis(panel.order));
  }
  return elements;
}

}  // namespace

std::vector<Panel> first_panels(const Inclusions& inclusions, std::span<const Point> hot_spots) {
  std::vector<Panel> panels;
  for (int index = 0; const Loop& loop : inclusions.loops()) {
    std::vector<double> cuts;
    for (const Joint& joint : loop.joints()) {
      if (joint.kind != Joint::Kind::kKnot || loop.joints().size() <= kMostKnotsToFollow)
        cuts.push_back(joint.place.s);
    }
    const int order = cuts.empty() ? kSmoothOrder : kEdgeOrder;
    if (cuts.empty()) cuts = {0};
    cuts.push_back(loop.length());
    for (std::size_t i = 1; i < cuts.size(); ++i)
      add_resolved(loop, {cuts[i - 1], cuts[i], index, order}, hot_spots, panels);
    ++index;
    if (count_nodes(panels) > kMaxNodes) {
      throw Error(Fault::kLimit,
                  "the inclusions up to number {} need more than the limit of {} nodes; use fewer "
                  "vertices, or smoother outlines",
                  index, kMaxNodes);
    }
  }
  return panels;
}

Interfaces::Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels,
                       double scale)
    : inclusions_(std::move(inclusions)),
      panels_(std::move(panels)),
      layer_(elements_of(*inclusions_, panels_), scale) {
  for (const Element& element : layer_.elements()) {
    std::ranges::copy(element.nodes(), std::back_inserter(nodes_));
    std::ranges::copy(
        element.at(panel_basis(static_cast<int>(element.nodes().size()) + 1).far_nodes),
        std::back_inserter(checks_));
  }
}

double Interfaces::corner_allowance(const Panel& panel) const {
  const Loop& loop = inclusions_->loops()[panel.inclusion];
  return is_corner(loop, panel.begin) || is_corner(loop, panel.end) ? kCornerAllowance : 1;
}

// The charge on each outline sums to zero. Adding that sum to its equations keeps them regular for
// a perfect conductor.
double Interfaces::deflation(const Panel& panel) const {
  return (panel.end - panel.begin) / 2 / inclusions_->loops()[panel.inclusion].length();
}

Interfaces::Solution Interfaces::solve(const ComplexVector& contrasts, ComplexMatrix feedback,
                                       ComplexMatrix incident, const ComplexView& outputs) const {
  const Vector weights = layer_.charges();
  ComplexVector gains(layer_.size());
  Matrix deflations = Matrix::Zero(layer_.size(), contrasts.size());
  for (std::size_t e = 0; const Panel& panel : panels_) {
    const auto own = Eigen::seqN(layer_.start(e++), panel.order);
    gains(own).setConstant(contrasts[panel.inclusion] * (panel.end - panel.begin));
    deflations(own, panel.inclusion).setConstant(deflation(panel));
  }
  feedback.array().colwise() *= -gains.array();
  feedback.diagonal().array() += 1;
  for (Index j = 0; j < feedback.cols(); ++j)
    feedback.col(j).real() += weights[j] * deflations.col(nodes_[j].loop - Inclusions::kFirstLoop);
  incident.array().colwise() *= gains.array();
  auto [charges, adjoint] =
      solve_with_adjoint(std::move(feedback), std::move(incident), outputs.transpose());
  return {.charges = std::move(charges), .adjoint = std::move(adjoint)};
}

// A dual-weighted residual (Becker and Rannacher, 2001). An output is wrong by ∫ ρ w, where ρ is
// the residual and w the adjoint density. On each panel that is Σ ρₙ wₙ 2 / (2n + 1) in Legendre
// coefficients, summed here without signs. The first wₙ that is not known is taken from the last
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
    const auto rows = Eigen::seqN(first + e, n + 1);
    ComplexMatrix rho =
        mixed_product(to_legendre(n + 1), -contrasts[panel.inclusion] * (panel.end - panel.begin) *
                                              flux(rows, Eigen::all));
    rho.topRows(n) += mixed_product(to_legendre(n), solution.charges.middleRows(first, n));
    rho.row(0) += deflation(panel) * totals.row(panel.inclusion);
    auto moment = moments(rows, Eigen::all);
    auto dual = duals(rows, Eigen::all);
    moment = Vector::LinSpaced(n + 1, 0.5, n + 0.5).cwiseInverse().asDiagonal() *
             rho.cwiseAbs2().cwiseSqrt() * corner_allowance(panel);
    dual.topRows(n) =
        mixed_product(to_legendre(n), densities.middleRows(first, n)).cwiseAbs2().cwiseSqrt();
    dual.row(n) = dual.row(n - 1) + dual.row(n - 2);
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

Eigen::RowVectorXd Interfaces::charge_on(Index panel, const ComplexMatrix& charges) const {
  const Matrix& weights = layer_.elements()[panel].basis().far_weights;
  return product(weights, charges.middleRows(layer_.start(panel), weights.cols()).cwiseAbs())
      .colwise()
      .sum();
}

std::size_t Interfaces::bytes() const {
  return inclusions_->bytes() + panels_.size() * (sizeof(Panel) + sizeof(Element)) +
         3 * checks_.size() * sizeof(Place);
}

std::vector<Panel> Interfaces::refined(const Matrix& shares, double allowed) const {
  const Vector totals = shares.colwise().sum();
  if (totals.maxCoeff() <= allowed) return {};
  // Each case has its own few panels that matter most.
  const Vector worst = shares.rowwise().maxCoeff();
  const double sharing =
      totals.cwiseQuotient(column_sizes(shares).cwiseMax(allowed / 100)).maxCoeff();
  const double least = std::min(allowed / (4 * sharing), worst.maxCoeff() / 2);
  for (double bar = least; bar == least || bar < worst.maxCoeff() / 4; bar *= 2) {
    std::vector<Panel> finer;
    for (Index e = 0; const Panel& panel : panels_) {
      const Loop& loop = inclusions_->loops()[panel.inclusion];
      const double excess = worst[e++] / bar;
      if (excess > 1 && panel.end - panel.begin > kShortest * loop.length()) {
        add_split(loop, panel, excess, finer);
      } else {
        finer.push_back(panel);
      }
    }
    if (count_nodes(finer) == layer_.size()) break;
    if (count_nodes(finer) <= kMaxNodes) return finer;
  }
  return {};
}

}  // namespace dtn
