#include "core/learned/rbf/neurons.h"

#include <array>

namespace dtn {
namespace {

// ψ and its first three derivatives.
std::array<double, 4> profile(Basis basis, double s) {
  if (basis == Basis::kGaussian) {
    const double value = s < 600 ? std::exp(-s / 2) : 0;  // Subnormal numbers are slow.
    return {value, -value / 2, value / 4, -value / 8};
  }
  const double power = basis == Basis::kMultiquadric ? 0.5 : -0.5;
  std::array<double, 4> psi{basis == Basis::kMultiquadric ? std::sqrt(1 + s)
                                                          : 1 / std::sqrt(1 + s)};
  for (int k = 1; k < 4; ++k) psi[k] = psi[k - 1] * (power - k + 1) / (1 + s);
  return psi;
}

// With d = x - c, q = 1 / a² and s = q |d|²:  ∇φ = 2q ψ' d  and  Δφ = 4q (ψ' + s ψ'').
struct Neuron {
  Neuron(Basis basis, const double* shape, const Probe& at)
      : probe(at),
        d(at.point - Point(shape[0], shape[1])),
        width(shape[2]),
        q(1 / (width * width)),
        s(q * dot(d, d)),
        along(dot(at.direction, d)),
        psi(profile(basis, s)) {}

  double response() const {
    return probe.value * psi[0] + 2 * q * psi[1] * along +
           4 * q * probe.laplacian * (psi[1] + s * psi[2]);
  }

  Point by_center() const {
    const double radial = probe.value * psi[1] + 2 * q * psi[2] * along +
                          4 * q * probe.laplacian * (2 * psi[2] + s * psi[3]);
    return -2 * q * (radial * d + psi[1] * probe.direction);
  }

  double by_width() const {
    return -2 / width *
           (probe.value * s * psi[1] + 2 * q * along * (psi[1] + s * psi[2]) +
            4 * q * probe.laplacian * (psi[1] + 3 * s * psi[2] + s * s * psi[3]));
  }

  const Probe& probe;
  Point d;
  double width;
  double q;
  double s;
  double along;
  std::array<double, 4> psi;
};

}  // namespace

Matrix responses(Basis basis, const Vector& shapes, std::span<const Probe> probes) {
  Matrix result(probes.size(), shapes.size() / 3);
  for (Index k = 0; k < result.cols(); ++k) {
    for (Index i = 0; i < result.rows(); ++i)
      result(i, k) = Neuron(basis, &shapes[3 * k], probes[i]).response();
  }
  return result;
}

Matrix shape_jacobian(Basis basis, const Vector& shapes, const Vector& weights,
                      std::span<const Probe> probes) {
  Matrix result(probes.size(), shapes.size());
  for (Index k = 0; k < weights.size(); ++k) {
    for (Index i = 0; i < result.rows(); ++i) {
      const Neuron neuron(basis, &shapes[3 * k], probes[i]);
      const Point by_center = weights[k] * neuron.by_center();
      result.block<1, 3>(i, 3 * k) << by_center.real(), by_center.imag(),
          weights[k] * neuron.by_width();
    }
  }
  return result;
}

}  // namespace dtn
