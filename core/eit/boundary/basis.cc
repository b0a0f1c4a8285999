#include "core/eit/boundary/basis.h"

#include <algorithm>
#include <array>

#include "core/geometry/point.h"
#include "core/numerics/decompose.h"
#include "core/shared_work.h"

namespace dtn {
namespace {

constexpr int kPolynomials = 10;
// Their distances beyond an end. The nearer ones carry less energy, and so may be further apart.
constexpr std::array kPoles{2.5e-2, 6e-3, 1.2e-3, 2e-4, 2.5e-5, 2e-6, 6e-8};
constexpr Index kElectrodeSize = kPolynomials + 2 * kPoles.size();
constexpr int kTestPolynomials = 4;
constexpr std::array kTestPoles{2.7e-3, 5e-4, 7e-5, 7e-6, 3.5e-7, 8e-9};
constexpr Index kEnrichedSize = kElectrodeSize + kTestPolynomials + 2 * kTestPoles.size();

Matrix legendre_values(std::span<const double> t, Index count) {
  const auto x = Vector::Map(t.data(), std::ssize(t));
  Matrix table = Matrix::Ones(x.size(), count);
  for (Index k = 1; k < count; ++k) {
    const auto n = static_cast<double>(k);
    table.col(k) = ((2 * n - 1) * x.cwiseProduct(table.col(k - 1)) -
                    (n - 1) * table.col(std::max<Index>(k - 2, 0))) /
                   n;
  }
  return table;
}

Matrix weighted_values(const DensityBasis& basis, const GaussRule& rule) {
  return Vector::Map(rule.weights.data(), std::ssize(rule.weights)).asDiagonal() *
         basis.values(rule.nodes);
}

class PanelBasis : public DensityBasis {
 public:
  explicit PanelBasis(int order) {
    const GaussRule rule = gauss_legendre(order);
    far_nodes = rule.nodes;
    far_weights = Vector::Map(rule.weights.data(), order).asDiagonal();
    far_axis = std::cosh(std::log(1e10) / (2 * order));
    to_legendre = legendre_transform(rule.nodes, far_weights.diagonal(), order);
    from_legendre = legendre_values(rule.nodes, order);
  }

  Matrix values(std::span<const double> t) const override {
    return product(legendre_values(t, size()), to_legendre);
  }

  Matrix to_legendre;
  Matrix from_legendre;
};

const PanelBasis& panel_basis_of(int order) {
  static const auto all = uninterrupted([] {
    std::vector<PanelBasis> bases;
    for (int count = 1; count <= kMaxOrder + 2; ++count) bases.emplace_back(count);
    return bases;
  });
  return all[order - 1];
}

// The first `count` of an electrode's functions, before they are made orthonormal.
Matrix polynomials_and_poles(std::span<const double> t, Index count) {
  const auto x = Vector::Map(t.data(), std::ssize(t)).array();
  const Matrix polynomials = legendre_values(t, kPolynomials + kTestPolynomials);
  Matrix raw(x.size(), count);
  Index column = 0;
  const auto add = [&](const MatrixView& first, std::span<const double> poles) {
    raw.middleCols(column, first.cols()) = first;
    column += first.cols();
    for (const double distance : poles) {
      raw.col(column++) = 1 / (1 + x + distance);
      raw.col(column++) = 1 / (1 - x + distance);
    }
  };
  add(polynomials.leftCols(kPolynomials), kPoles);
  if (column < count) add(polynomials.rightCols(kTestPolynomials), kTestPoles);
  return raw;
}

// -∫ f(t') ln|t - t'| dt' for each of those, on panels that shrink towards t from both sides.
Matrix log_potentials(double t) {
  static const GaussRule reference = graded_rule();
  GaussRule rule;
  for (const double end : {-1.0, 1.0}) {
    for (std::size_t i = 0; i < reference.nodes.size(); ++i) {
      const double offset = (end - t) * (1 + reference.nodes[i]) / 2;
      rule.nodes.push_back(t + offset);
      rule.weights.push_back(-reference.weights[i] * std::abs(end - t) / 2 *
                             std::log(std::abs(offset)));
    }
  }
  return transposed_product(Vector::Map(rule.weights.data(), std::ssize(rule.weights)),
                            polynomials_and_poles(rule.nodes, kEnrichedSize));
}

}  // namespace

const GaussRule& near_rule() {
  static const GaussRule rule = gauss_legendre(kMaxOrder);
  return rule;
}

GaussRule graded_rule(double from, double to) {
  static const GaussRule panel = gauss_legendre(12);
  std::vector<double> cuts{from, to};
  for (int level = 0; level <= 14; ++level) {
    const double cut = level == 0 ? 0 : 1 - std::ldexp(2.0, -2 * level);
    for (const double signed_cut : {-cut, cut}) {
      if (signed_cut > from && signed_cut < to) cuts.push_back(signed_cut);
    }
  }
  std::ranges::sort(cuts);
  GaussRule rule;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    if (cuts[i] > cuts[i - 1]) append(panel, cuts[i - 1], cuts[i], rule);
  }
  return rule;
}

Matrix DensityBasis::weights(double from, double to) const {
  GaussRule rule;
  append(near_rule(), from, to, rule);
  return weighted_values(*this, rule);
}

Matrix legendre_transform(std::span<const double> nodes, const Vector& weights, int count) {
  return Vector::LinSpaced(count, 0.5, count - 0.5).asDiagonal() *
         legendre_values(nodes, count).transpose() * weights.asDiagonal();
}

const Matrix& from_legendre(int order) { return panel_basis_of(order).from_legendre; }

const Matrix& to_legendre(int order) { return panel_basis_of(order).to_legendre; }

const DensityBasis& panel_basis(int order) { return panel_basis_of(order); }

ElectrodeBasis::ElectrodeBasis() : mixing_(Matrix::Identity(kEnrichedSize, kEnrichedSize)) {
  const GaussRule rule = graded_rule();
  Matrix potentials(rule.nodes.size(), kEnrichedSize);
  for (Index i = 0; i < potentials.rows(); ++i) potentials.row(i) = log_potentials(rule.nodes[i]);
  // The raw functions are nearly dependent, so the energy is measured afresh after each pass.
  for (int pass = 0; pass < 3; ++pass) {
    const Matrix weighted = weighted_values(*this, rule);
    const Matrix energy = transposed_product(weighted, product(potentials, mixing_));
    log_energy = (energy + energy.transpose()) / 2;
    mass = transposed_product(weighted, ElectrodeBasis::values(rule.nodes));
    if (pass < 2) mixing_ = divided_by_triangle(std::move(mixing_), cholesky(log_energy));
  }
  far_nodes = near_rule().nodes;
  for (int level = 0; level <= kMaxHalvings; ++level) {
    const double span = std::ldexp(2.0, -level);
    ends_.push_back({end_weights(-1, span - 1), end_weights(1 - span, 1)});
  }
  far_weights = ends_[0][0];
  far_axis = 1.75;
}

ElectrodeBasis::ElectrodeBasis(const ElectrodeBasis& all, Index count) : ElectrodeBasis(all) {
  for (Matrix* square : {&mass, &log_energy, &mixing_}) square->conservativeResize(count, count);
  far_weights.conservativeResize(Eigen::NoChange, count);
  for (auto& both : ends_) {
    for (Matrix& end : both) end.conservativeResize(Eigen::NoChange, count);
  }
}

Matrix ElectrodeBasis::values(std::span<const double> t) const {
  return product(polynomials_and_poles(t, mixing_.rows()), mixing_);
}

Matrix ElectrodeBasis::weights(double from, double to) const {
  if (from > -1 && to < 1) return DensityBasis::weights(from, to);
  return ends_[1 - std::ilogb(to - from)][to == 1 ? 1 : 0];
}

// At an end the functions are not smooth, so the kernel alone is interpolated.
Matrix ElectrodeBasis::end_weights(double from, double to) const {
  const GaussRule rule = graded_rule(from, to);
  std::vector<double> own = rule.nodes;
  for (double& t : own) t = 2 * (t - from) / (to - from) - 1;
  return transposed_product(panel_basis(kMaxOrder).values(own), weighted_values(*this, rule));
}

const ElectrodeBasis& electrode_basis() {
  static const auto basis =
      uninterrupted([] { return ElectrodeBasis(enriched_basis(), kElectrodeSize); });
  return basis;
}

const ElectrodeBasis& enriched_basis() {
  static const auto basis = uninterrupted([] { return ElectrodeBasis(); });
  return basis;
}

}  // namespace dtn
