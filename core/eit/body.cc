#include "core/eit/body.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr Index kMaxCoefficients = 8000;
constexpr double kMostBend = 0.4;

void add_bent(const Loop& loop, double begin, double end, int parts,
              std::vector<Element>& elements) {
  const double middle = (begin + end) / 2;
  const Point normal = loop.at(middle).normal;
  double bend = 0;
  for (const double share : {0.01, 0.25, 0.75, 0.99}) {
    bend = std::max(bend, std::abs(angle(normal, loop.at(std::lerp(begin, end, share)).normal)));
  }
  if (bend <= kMostBend && parts == 1) {
    elements.emplace_back(loop, begin, end, electrode_basis());
    return;
  }
  add_bent(loop, begin, middle, (parts + 1) / 2, elements);
  add_bent(loop, middle, end, (parts + 1) / 2, elements);
}

SingleLayer make_layer(const Domain& domain, std::span<const Footprint> electrodes, int parts,
                       std::vector<int>& owners) {
  std::vector<Element> elements;
  for (int number = 0; const auto& [index, begin, end] : electrodes) {
    const Loop& loop = domain.loops()[index];
    std::vector<double> cuts{begin, end};
    for (const Joint& joint : loop.joints()) {
      const double s = begin + loop.wrapped(joint.place.s - begin);
      if (joint.kind != Joint::Kind::kKnot && std::min(s - begin, end - s) > 1e-11 * loop.length())
        cuts.push_back(s);
    }
    std::ranges::sort(cuts);
    if (begin == end) elements.emplace_back(loop, begin, end, panel_basis(1));
    for (std::size_t i = 1; begin < end && i < cuts.size(); ++i)
      add_bent(loop, cuts[i - 1], cuts[i], parts, elements);
    owners.resize(elements.size(), number++);
  }
  SingleLayer layer(std::move(elements), domain.diameter());
  if (layer.size() > kMaxCoefficients) {
    throw Error(Fault::kLimit,
                "vertices and bends cut the electrodes into {} pieces, and the limit is {}; give "
                "the outline as a spline (--smooth)",
                layer.elements().size(), kMaxCoefficients / electrode_basis().size());
  }
  return layer;
}

// A point current at a corner spreads over the corner's own angle, rather than over π.
double gain_of(const Domain& domain, const Element& element) {
  const Joint* corner =
      element.length() == 0 ? corner_at(domain, element.nodes().front()) : nullptr;
  return 2 * kPi / (kPi - (corner != nullptr ? corner->turn : 0));
}

// The fit leaves no net leak over a few patches, so a leak acts only through the change of a
// potential across them. That is at most like the square root of their length, on the scale of the
// electrodes' pitch.
Vector weights_of_checks(const Collocation& collocation, double pitch) {
  Vector weights(collocation.checks.size());
  for (Index first = 0; const Patch& patch : collocation.patches) {
    weights.segment(first, patch.checks)
        .setConstant(patch.length() / patch.checks *
                     std::min(1.0, std::sqrt(patch.length() / pitch)));
    first += patch.checks;
  }
  return weights;
}

// The kernel of a straight element is integrated once for all. What curvature adds to it is smooth.
Matrix own_block(const Element& element, double scale) {
  if (element.length() == 0) return Matrix::Zero(1, 1);  // It is infinite, and never reported.
  const std::span<const Place> nodes = element.nodes();
  const std::vector<double>& t = element.basis().far_nodes;
  const Matrix stretch =
      Matrix::NullaryExpr(std::ssize(nodes), std::ssize(nodes), [&](Index i, Index j) {
        return -std::log((i == j
                              ? element.length() / 2
                              : length(nodes[i].point - nodes[j].point) / std::abs(t[i] - t[j])) /
                         scale);
      });
  const Matrix& weights = element.basis().far_weights;
  return (electrode_basis().log_energy + transposed_product(weights, product(stretch, weights))) /
         (2 * kPi);
}

}  // namespace

Body::Body(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes, int parts,
           Operator::Model model)
    : domain_(std::move(domain)),
      electrodes_(std::move(electrodes)),
      model_(std::move(model)),
      layer_(make_layer(*domain_, electrodes_, parts, owners_)),
      gains_(layer_.size()),
      currents_(Matrix::Zero(electrode_count(), layer_.size())),
      check_weights_(weights_of_checks(
          model_.collocation, domain_->perimeter() / static_cast<double>(electrode_count()))) {
  const Vector charges = layer_.charges();
  for (std::size_t e = 0; const Element& element : layer_.elements()) {
    const auto own = Eigen::seqN(layer_.start(e), element.basis().size());
    gains_(own).setConstant(gain_of(*domain_, element));
    currents_(owners_[e++], own) = charges(own).transpose();
  }
  const std::span<const Place> checks = model_.collocation.checks;
  check_rows_ =
      model_.sources.rows({.points = points_of(checks), .directions = normals_of(checks)});
  strengths_ = cancel(layer_.flux_rows(model_.collocation.points) * gains_.asDiagonal(), charges);
  leaks_ = leaks_of(strengths_,
                    with_drain(layer_.flux_rows(checks) * gains_.asDiagonal(), checks, charges));
  integrate_potentials();
}

Matrix Body::with_drain(Matrix flux, std::span<const Place> places, const Vector& charges) const {
  const auto on_outline = std::ranges::count(places, 0, &Place::loop);
  flux.topRows(on_outline).rowwise() += charges.transpose() / domain_->loops().front().length();
  return flux;
}

Matrix Body::cancel(Matrix flux, const Vector& charges) const {
  flux = with_drain(std::move(flux), model_.collocation.points, charges);
  flux.array().colwise() *= -model_.collocation.weights.array();
  return model_.factors.solve(std::move(flux));
}

Matrix Body::leaks_of(const MatrixView& strengths, const MatrixView& flux) const {
  return check_weights_.asDiagonal() * (product(check_rows_, strengths) + flux);
}

Matrix Body::log_block(std::size_t test, std::size_t trial, std::span<const Point> fine_points,
                       const Matrix& fine_weights) const {
  const Element& element = layer_.elements()[test];
  if (test == trial) return own_block(element, domain_->diameter());
  const bool near = std::ranges::any_of(layer_.elements()[trial].nodes(), [&](const Place& node) {
    return element.axis_through(node.point) < 1.2 * element.basis().far_axis;
  });
  if (near) return transposed_product(fine_weights, layer_.rows_of(trial, {.points = fine_points}));
  return transposed_product(element.basis().far_weights,
                            layer_.rows_of(trial, {.points = points_of(element.nodes())}));
}

// The result is not made symmetric. Single functions can be too fine for the sources to follow, but
// the combination that solves the problem is fitted well, and testing that with each function is
// exact.
void Body::integrate_potentials() {
  const std::span<const Element> elements = layer_.elements();
  const GaussRule graded = graded_rule();
  const Matrix graded_weights =
      Vector::Map(graded.weights.data(), std::ssize(graded.weights)).asDiagonal() *
      electrode_basis().values(graded.nodes);
  source_potentials_.resize(layer_.size(), model_.sources.size());
  self_potentials_.resize(layer_.size(), layer_.size());
  for (std::size_t test = 0; test < elements.size(); ++test) {
    const Element& element = elements[test];
    const bool point = element.length() == 0;
    const std::vector<Point> points =
        points_of(element.at(point ? element.basis().far_nodes : graded.nodes));
    const Matrix& weights = point ? element.basis().far_weights : graded_weights;
    source_potentials_.middleRows(layer_.start(test), weights.cols()) =
        transposed_product(weights, model_.sources.rows({.points = points}));
    for (std::size_t trial = 0; trial <= test; ++trial) {
      const Matrix block = log_block(test, trial, points, weights);
      self_potentials_.block(layer_.start(test), layer_.start(trial), block.rows(), block.cols()) =
          block;
      self_potentials_.block(layer_.start(trial), layer_.start(test), block.cols(), block.rows()) =
          block.transpose();
    }
  }
  self_potentials_ *= gains_.asDiagonal();
  self_potentials_ += product(source_potentials_, strengths_);
}

std::size_t Body::bytes() const {
  return model_.factors.bytes() + bytes_of(check_rows_) + bytes_of(strengths_) + bytes_of(leaks_) +
         bytes_of(source_potentials_) + bytes_of(self_potentials_) + bytes_of(currents_);
}

}  // namespace dtn
