#include "core/eit/boundary/stretch.h"

#include "core/laplace/kernels.h"

namespace dtn {
namespace {

// In half lengths: the semi-axes beyond which the nodes give ten digits, as a Gauss rule does for a
// polynomial, and eight, as interpolating the kernel does for any density.
constexpr double kGaussAxis = 1.35;
constexpr double kInterpolationAxis = 1.75;
// How far a polynomial may miss the curve, relative to the scale.
constexpr double kCurveError = 1e-11;
// The most that its velocity may vary around the stretch. Then a near target has one preimage,
// which Newton's method finds.
constexpr double kVelocitySpread = 0.3;
constexpr int kNewtonSteps = 12;

struct StretchTables {
  using Square = Eigen::Matrix<double, kMaxOrder, kMaxOrder>;

  StretchTables() {
    const auto nodes = Stretch::Kernel::Map(near_rule().nodes.data());
    const auto weights = Stretch::Kernel::Map(near_rule().weights.data());
    from_moments = weights.cwiseInverse().asDiagonal() * to_legendre(kMaxOrder).transpose();
    for (int k = 1; k < kMaxOrder; ++k) {
      powers.col(k) = powers.col(k - 1).cwiseProduct(nodes);
      to_powers.col(k) = (1.0 - k) / k * to_powers.col(std::max(k - 2, 0));
      to_powers.col(k).tail<kMaxOrder - 1>() +=
          (2.0 * k - 1) / k * to_powers.col(k - 1).head<kMaxOrder - 1>();
    }
  }

  Square powers = Square::Ones();         // Of each node.
  Square to_powers = Square::Identity();  // From Legendre coefficients.
  Square from_moments;  // From a kernel's Legendre moments to what stands for it at the nodes.
};

const StretchTables& stretch_tables() {
  static const StretchTables tables;
  return tables;
}

}  // namespace

Stretch::Stretch(const Element& element, Matrix coefficients, double scale, double from, double to)
    : element_(&element),
      coefficients_(std::move(coefficients)),
      scale_(scale),
      from_(from),
      to_(to),
      ends_{element.at(from).point, element.at(to).point},
      charges_(outer_product(coefficients_, element.basis().weights(from, to)) / (2 * kPi)) {
  for (const double t : near_rule().nodes)
    nodes_.push_back(element.at(std::lerp(from, to, (1 + t) / 2)).point);
  const bool has_poles = dynamic_cast<const ElectrodeBasis*>(&element.basis()) != nullptr;
  is_polynomial_ = !(has_poles && (from == -1 || to == 1)) && fit_curve();
}

bool Stretch::fit_curve() {
  const Polynomial legendre = to_legendre(kMaxOrder).lazyProduct(
      (Polynomial::Map(nodes_.data()).array() - middle()).matrix().eval());
  curve_ = stretch_tables().to_powers.lazyProduct(legendre);
  double bend = 0;
  for (int k = kMaxOrder - 1; k >= 2; --k) bend = kGaussAxis * (bend + k * dtn::length(curve_[k]));
  return legendre.tail<2>().norm() < kCurveError * scale_ &&
         bend < kVelocitySpread * dtn::length(curve_[1]);
}

double Stretch::reach() const {
  return (is_polynomial_ ? kGaussAxis : kInterpolationAxis) * length() / 2;
}

bool Stretch::is_near(Point point) const {
  return std::norm(point - middle()) < reach() * reach() &&
         dtn::length(point - ends_[0]) + dtn::length(point - ends_[1]) < 2 * reach();
}

bool Stretch::is_near(const Box& box) const { return box.distance(middle()) < reach(); }

// With γ(τ) the target, γ(t) - γ(τ) = (t - τ) d(t), and d has no zero nearby. So the kernels are
// smooth but for ln|τ - t| and 1 / (τ - t), whose moments follow from qₖ = ∫ Pₖ(t) / (τ - t) dt.
Stretch::Kernels Stretch::near_kernels(Point point, Point direction) const {
  const StretchTables& tables = stretch_tables();
  const Point target = point - middle();
  Point tau = (target - curve_[0]) / curve_[1];
  Polynomial quotient = Polynomial::Zero();
  for (int step = 0; step < kNewtonSteps; ++step) {
    Point value = curve_[kMaxOrder - 1];
    Point velocity = 0;
    for (int k = kMaxOrder - 2; k >= 0; --k) {
      quotient[k] = value;
      velocity = velocity * tau + value;
      value = value * tau + curve_[k];
    }
    const Point change = (value - target) / velocity;
    tau -= change;
    if (std::norm(change) < 1e-20) break;
  }
  if (tau.imag() == 0) tau.imag(kEpsilon);  // It may be an end.

  Eigen::Matrix<Point, kMaxOrder + 1, 1> q;
  const Point ratio = (tau + 1.0) / (tau - 1.0);
  q[0] = {std::log(std::norm(ratio)) / 2, std::arg(ratio)};
  q[1] = tau * q[0] - 2.0;
  Kernel logs;
  logs[0] = q[1].real() + std::log(std::norm((tau + 1.0) * (tau - 1.0))) / 2;
  for (int k = 1; k < kMaxOrder; ++k) {
    q[k + 1] = (2.0 * k + 1) / (k + 1) * tau * q[k] - k / (k + 1.0) * q[k - 1];
    logs[k] = (q[k + 1] - q[k - 1]).real() / (2 * k + 1);
  }

  const Polynomial d = tables.powers.lazyProduct(quotient);
  const Polynomial poles = tables.from_moments.lazyProduct(q.head<kMaxOrder>());
  Kernels result;
  kernels::potential({d.data(), kMaxOrder}, 0, scale_, result.value.data());
  result.value -= tables.from_moments.lazyProduct(logs);
  for (int j = 0; j < kMaxOrder; ++j)
    result.slope[j] = -dot(direction * poles[j], d[j]) / std::norm(d[j]);
  return result;
}

std::span<Stretch> Stretch::halves() {
  if (halves_.empty() && to_ - from_ > std::ldexp(2.0, -kMaxHalvings)) {
    halves_.reserve(2);
    halves_.emplace_back(*element_, coefficients_, scale_, from_, (from_ + to_) / 2);
    halves_.emplace_back(*element_, coefficients_, scale_, (from_ + to_) / 2, to_);
  }
  return halves_;
}

}  // namespace dtn
