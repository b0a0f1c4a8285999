// Gauss rules.
#pragma once

#include <array>
#include <vector>

namespace dtn {

// On [-1, 1], in ascending order.
struct GaussRule {
  std::vector<double> nodes;
  std::vector<double> weights;
};

GaussRule gauss_legendre(int count);
// For the weight (1 + x)^power, with a power of 1 or more. Its weights sum to 1.
GaussRule gauss_jacobi(int count, int power);
// Adds the rule, moved to [from, to], to a composite one.
void append(const GaussRule& rule, double from, double to, GaussRule& all);

// Calls `visit(t, weight)` for each node of the eight-point rule on [a, b], in ascending order.
template <typename Visit>
void for_each_gauss_node(double a, double b, Visit visit) {
  constexpr std::array kNodes{0.1834346424956498049, 0.5255324099163289858, 0.7966664774136267396,
                              0.9602898564975362317};
  constexpr std::array kWeights{0.3626837833783619830, 0.3137066458778872873, 0.2223810344533744705,
                                0.1012285362903762592};
  const double middle = (a + b) / 2;
  const double half = (b - a) / 2;
  for (int i = 3; i >= 0; --i) visit(middle - half * kNodes[i], half * kWeights[i]);
  for (int i = 0; i <= 3; ++i) visit(middle + half * kNodes[i], half * kWeights[i]);
}

template <typename Function>
double integrate(double a, double b, Function f) {
  double sum = 0;
  for_each_gauss_node(a, b, [&](double t, double weight) { sum += weight * f(t); });
  return sum;
}

}  // namespace dtn
