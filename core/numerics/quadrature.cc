#include "core/numerics/quadrature.h"

#include "core/geometry/point.h"

#include "core/numerics/decompose.h"

namespace dtn {

GaussRule gauss_legendre(int count) {
  GaussRule rule;
  for (int i = 0; i < count; ++i) {
    double t = -std::cos(kPi * (i + 0.75) / (count + 0.5));
    double slope = 1;
    for (int iteration = 0; iteration < 5; ++iteration) {
      const double value = std::legendre(count, t);
      slope = count * (t * value - std::legendre(count - 1, t)) / (t * t - 1);
      t -= value / slope;
    }
    rule.nodes.push_back(t);
    rule.weights.push_back(2 / ((1 - t * t) * slope * slope));
  }
  return rule;
}

// By Golub and Welsch's method.
GaussRule gauss_jacobi(int count, int power) {
  Matrix recurrence = Matrix::Zero(count, count);
  for (int k = 0; k < count; ++k) {
    const double n = 2 * k + power;
    recurrence(k, k) = power * power / (n * (n + 2));
    if (k > 0)
      recurrence(k, k - 1) = recurrence(k - 1, k) =
          2 * k * (k + power) / (n * std::sqrt(n * n - 1));
  }
  const auto [nodes, vectors] = lowest_eigenpairs(recurrence, count);
  const Vector weights = vectors.row(0).cwiseAbs2();
  return {{nodes.begin(), nodes.end()}, {weights.begin(), weights.end()}};
}

void append(const GaussRule& rule, double from, double to, GaussRule& all) {
  for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
    all.nodes.push_back(std::lerp(from, to, (1 + rule.nodes[i]) / 2));
    all.weights.push_back(rule.weights[i] * (to - from) / 2);
  }
}

}  // namespace dtn
