#include "core/eit/basis.h"

#include <algorithm>
#include <array>

#include "core/geometry/point.h"

namespace dtn {
namespace {

constexpr int kMaxOrder = 16;
constexpr int kPolynomials = 10;
// Their distances beyond an end. The nearer ones carry less energy, and so may be further apart.
constexpr std::array kPoles{2.5e-2, 6e-3, 1.2e-3, 2e-4, 2.5e-5, 2e-6, 6e-8};
constexpr Index kElectrodeSize = kPolynomials + 2 * kPoles.size();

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

// From values at the rule's nodes to the coefficients of Legendre polynomials.
Matrix legendre_transform(const GaussRule& rule) {
  const Index count = std::ssize(rule.nodes);
  return Vector::LinSpaced(count, 0.5, static_cast<double>(count) - 0.5).asDiagonal() *
         legendre_values(rule.nodes, count).transpose() *
         Vector::Map(rule.weights.data(), count).asDiagonal();
}

Matrix weighted_values(const DensityBasis& basis, const GaussRule& rule) {
  return Vector::Map(rule.weights.data(), std::ssize(rule.weights)).asDiagonal() *
         basis.values(rule.nodes);
}

class PanelBasis : public DensityBasis {
 public:
  explicit PanelBasis(int order) {
    const GaussRule rule = gauss_legendre(order);
    to_legendre_ = legendre_transform(rule);
    far_nodes = rule.nodes;
    far_weights = Vector::Map(rule.weights.data(), order).asDiagonal();
    far_axis = std::cosh(std::log(1e10) / (2 * order));
    tail = to_legendre_.bottomRows(std::min(order, 2)) / order;
  }

  Matrix values(std::span<const double> t) const override {
    return product(legendre_values(t, size()), to_legendre_);
  }

 private:
  Matrix to_legendre_;
};

// -∫ f(t') ln|t - t'| dt' for each function, on panels that shrink towards t from both sides.
Matrix log_potentials(const DensityBasis& basis, double t) {
  static const GaussRule reference = graded_rule();
  Matrix sum = Matrix::Zero(1, basis.size());
  for (const double end : {-1.0, 1.0}) {
    GaussRule rule;
    for (std::size_t i = 0; i < reference.nodes.size(); ++i) {
      const double offset = (end - t) * (1 + reference.nodes[i]) / 2;
      rule.nodes.push_back(t + offset);
      rule.weights.push_back(-reference.weights[i] * std::abs(end - t) / 2 *
                             std::log(std::abs(offset)));
    }
    sum += weighted_values(basis, rule).colwise().sum();
  }
  return sum;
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

const DensityBasis& panel_basis(int order) {
  static const std::vector<PanelBasis> all = [] {
    std::vector<PanelBasis> bases;
    for (int count = 1; count <= kMaxOrder; ++count) bases.emplace_back(count);
    return bases;
  }();
  return all[order - 1];
}

ElectrodeBasis::ElectrodeBasis() : mixing_(Matrix::Identity(kElectrodeSize, kElectrodeSize)) {
  const GaussRule rule = graded_rule();
  far_weights.resize(kMaxOrder, kElectrodeSize);
  // The raw functions are nearly dependent, so the energy is measured afresh after a first pass.
  for (int pass = 0; pass < 3; ++pass) {
    const Matrix weighted = weighted_values(*this, rule);
    Matrix potentials(weighted.rows(), kElectrodeSize);
    for (Index i = 0; i < potentials.rows(); ++i)
      potentials.row(i) = log_potentials(*this, rule.nodes[i]);
    const Matrix energy = transposed_product(weighted, potentials);
    log_energy = (energy + energy.transpose()) / 2;
    mass = transposed_product(weighted, ElectrodeBasis::values(rule.nodes));
    if (pass == 2) break;
    Matrix steps = Matrix::Identity(kElectrodeSize, kElectrodeSize);
    for (Index k = 0; k < kElectrodeSize; ++k) {
      steps.col(k) -=
          product(steps.leftCols(k), transposed_product(steps.leftCols(k), log_energy.col(k)));
      steps.col(k) /= std::sqrt(steps.col(k).dot(product(log_energy, steps.col(k)).col(0)));
    }
    mixing_ = product(mixing_, steps);
  }
  far_nodes = near_rule().nodes;
  for (int level = 0; level <= kMaxHalvings; ++level) {
    const double span = std::ldexp(2.0, -level);
    ends_.push_back({end_weights(-1, span - 1), end_weights(1 - span, 1)});
  }
  far_weights = ends_[0][0];
  far_axis = 1.75;
  tail = Matrix::Identity(kElectrodeSize, kElectrodeSize).bottomRows(2) / 2;
}

// The two highest polynomials come last.
Matrix ElectrodeBasis::values(std::span<const double> t) const {
  const auto x = Vector::Map(t.data(), std::ssize(t)).array();
  const Matrix polynomials = legendre_values(t, kPolynomials);
  Matrix raw(x.size(), kElectrodeSize);
  raw.leftCols(kPolynomials - 2) = polynomials.leftCols(kPolynomials - 2);
  raw.rightCols(2) = polynomials.rightCols(2);
  for (Index column = kPolynomials - 2; const double distance : kPoles) {
    raw.col(column++) = 1 / (1 + x + distance);
    raw.col(column++) = 1 / (1 - x + distance);
  }
  return product(raw, mixing_);
}

Matrix ElectrodeBasis::weights(double from, double to) const {
  if (from > -1 && to < 1) return DensityBasis::weights(from, to);
  return ends_[1 - std::ilogb(to - from)][to == 1 ? 1 : 0];
}

// At an end the functions are not smooth, so the kernel alone is interpolated.
Matrix ElectrodeBasis::end_weights(double from, double to) const {
  static const Matrix to_legendre = legendre_transform(near_rule());
  const GaussRule rule = graded_rule(from, to);
  std::vector<double> own = rule.nodes;
  for (double& t : own) t = 2 * (t - from) / (to - from) - 1;
  return transposed_product(product(legendre_values(own, kMaxOrder), to_legendre),
                            weighted_values(*this, rule));
}

const ElectrodeBasis& electrode_basis() {
  static const ElectrodeBasis basis;
  return basis;
}

}  // namespace dtn
