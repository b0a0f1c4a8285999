#include "core/eit/boundary/electrode_operator.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr Index kMaxCoefficients = 8000;

SingleLayer make_layer(const Domain& domain, std::span<const Footprint> electrodes,
                       std::span<const ElectrodePiece> pieces, const DensityBasis& basis) {
  std::vector<Element> elements;
  for (const auto& [electrode, begin, end] : pieces) {
    elements.emplace_back(domain.loops()[electrodes[electrode].loop], begin, end,
                          begin == end ? panel_basis(1) : basis);
  }
  return {std::move(elements), domain.diameter()};
}

std::vector<Index> order_tests(const SingleLayer& layer, const SingleLayer& tests) {
  std::vector<Index> rows;
  Index finer = layer.size();
  for (std::size_t e = 0; e < layer.elements().size(); ++e) {
    for (Index row = layer.start(e); row < layer.start(e + 1); ++row) rows.push_back(row);
    while (std::ssize(rows) < tests.start(e + 1)) rows.push_back(finer++);
  }
  return rows;
}

// A point current at a corner spreads over the corner's own angle, rather than over π.
double gain_of(const Domain& domain, const Element& element) {
  const Joint* corner =
      element.length() == 0 ? corner_at(domain, element.nodes().front()) : nullptr;
  return 2 * kPi / (kPi - (corner != nullptr ? corner->turn : 0));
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
  return (enriched_basis().log_energy + transposed_product(weights, product(stretch, weights))) /
         (2 * kPi);
}

}  // namespace

ElectrodeOperator::ElectrodeOperator(std::shared_ptr<const Domain> domain,
                                     std::vector<Footprint> electrodes,
                                     std::vector<ElectrodePiece> pieces, BoundaryFit model)
    : domain_(std::move(domain)),
      electrodes_(std::move(electrodes)),
      model_(std::move(model)),
      pieces_(std::move(pieces)),
      layer_(make_layer(*domain_, electrodes_, pieces_, electrode_basis())),
      tests_(make_layer(*domain_, electrodes_, pieces_, enriched_basis())),
      test_rows_(order_tests(layer_, tests_)),
      gains_(layer_.size()),
      currents_(Matrix::Zero(electrode_count(), layer_.size())),
      check_weights_(model_.collocation.checks.size()) {
  if (layer_.size() > kMaxCoefficients) {
    throw Error(Fault::kLimit,
                "vertices and bends cut the electrodes into {} pieces, and the limit is {}; give "
                "the outline as a spline (--smooth)",
                pieces_.size(), kMaxCoefficients / electrode_basis().size());
  }
  for (Index first = 0; const Patch& patch : model_.collocation.patches) {
    // Beside a re-entrant corner, a potential can change like r^(α/2).
    double alpha = 1;
    for (const SharpPoint& sharp : model_.collocation.sharp_points) {
      if (length(sharp.point - patch.middle.point) < 4 * patch.length())
        alpha = std::min(alpha, sharp.alpha);
    }
    check_weights_.segment(first, patch.checks)
        .setConstant(patch.length() / patch.checks *
                     std::pow(residual_weight(patch.length()), alpha));
    first += patch.checks;
  }
  const Vector charges = layer_.charges();
  for (std::size_t e = 0; const Element& element : layer_.elements()) {
    const auto own = Eigen::seqN(layer_.start(e), element.basis().size());
    gains_(own).setConstant(gain_of(*domain_, element));
    currents_(owner(e++), own) = charges(own).transpose();
  }
  const std::span<const Place> checks = model_.collocation.checks;
  check_rows_ =
      model_.sources.rows({.points = points_of(checks), .directions = normals_of(checks)});
  strengths_ = cancel(layer_.flux_rows(model_.collocation.points) * gains_.asDiagonal(), charges);
  flux_residuals_ =
      check_weights_.asDiagonal() *
      (product(check_rows_, strengths_) +
       with_uniform_sink(layer_.flux_rows(checks) * gains_.asDiagonal(), checks, charges));
  integrate_potentials();
}

// The fit leaves no net residual over a few patches, so one acts only through the change of a
// potential across them. That is at most like the square root of their length, on the scale of the
// electrodes' pitch.
double ElectrodeOperator::residual_weight(double length) const {
  const double pitch = domain_->perimeter() / static_cast<double>(electrode_count());
  return std::min(1.0, std::sqrt(length / pitch));
}

Matrix ElectrodeOperator::charge_potentials(std::span<const Point> points) const {
  Matrix result(tests_.size(), points.size());
  result(test_rows_, Eigen::all) = tests_.rows({.points = points}).transpose();
  return result;
}

Matrix ElectrodeOperator::with_uniform_sink(Matrix flux, std::span<const Place> places,
                                            const Vector& charges) const {
  const auto on_outline = std::ranges::count(places, 0, &Place::loop);
  flux.topRows(on_outline).rowwise() += charges.transpose() / domain_->loops().front().length();
  return flux;
}

Matrix ElectrodeOperator::cancel(Matrix flux, const Vector& charges) const {
  return model_.strengths(-with_uniform_sink(std::move(flux), model_.collocation.points, charges));
}

ComplexMatrix ElectrodeOperator::flux_residuals_of(const ComplexView& strengths,
                                                   const ComplexView& flux) const {
  return check_weights_.asDiagonal() * (mixed_product(check_rows_, strengths) + flux);
}

Matrix ElectrodeOperator::log_block(std::size_t test, std::size_t trial,
                                    std::span<const Point> fine_points,
                                    const Matrix& fine_weights) const {
  const Element& element = tests_.elements()[test];
  if (test == trial) return own_block(element, domain_->diameter());
  const bool near = std::ranges::any_of(tests_.elements()[trial].nodes(), [&](const Place& node) {
    return element.axis_through(node.point) < 1.2 * element.basis().far_axis;
  });
  if (near) return transposed_product(fine_weights, tests_.rows_of(trial, {.points = fine_points}));
  return transposed_product(element.basis().far_weights,
                            tests_.rows_of(trial, {.points = points_of(element.nodes())}));
}

// The result is not made symmetric. Single functions can be too fine for the sources to follow, but
// the combination that solves the problem is fitted well, and testing that with each function is
// exact.
void ElectrodeOperator::integrate_potentials() {
  const std::span<const Element> elements = tests_.elements();
  const GaussRule graded = graded_rule();
  const Matrix graded_weights =
      Vector::Map(graded.weights.data(), std::ssize(graded.weights)).asDiagonal() *
      enriched_basis().values(graded.nodes);
  source_potentials_.resize(tests_.size(), model_.sources.size());
  self_potentials_.resize(tests_.size(), layer_.size());
  const auto enter = [&](std::size_t test, std::size_t trial, const Matrix& block) {
    const Index count = layer_.elements()[trial].basis().size();
    self_potentials_(test_rows(test), Eigen::seqN(layer_.start(trial), count)) =
        block.leftCols(count);
  };
  for (std::size_t one = 0; one < elements.size(); ++one) {
    const Element& element = elements[one];
    const bool point = element.length() == 0;
    const std::vector<Point> points =
        points_of(element.at(point ? element.basis().far_nodes : graded.nodes));
    const Matrix& weights = point ? element.basis().far_weights : graded_weights;
    source_potentials_(test_rows(one), Eigen::all) =
        transposed_product(weights, model_.sources.rows({.points = points}));
    for (std::size_t other = 0; other <= one; ++other) {
      const Matrix block = log_block(one, other, points, weights);
      enter(one, other, block);
      enter(other, one, block.transpose());
    }
  }
  self_potentials_ *= gains_.asDiagonal();
  self_potentials_ += product(source_potentials_, strengths_);
}

std::size_t ElectrodeOperator::bytes() const {
  return domain_->bytes() + model_.bytes() + bytes_of(check_rows_) + bytes_of(strengths_) +
         bytes_of(flux_residuals_) + bytes_of(source_potentials_) + bytes_of(self_potentials_) +
         bytes_of(currents_);
}

}  // namespace dtn
