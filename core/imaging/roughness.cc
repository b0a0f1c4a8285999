#include "core/imaging/roughness.h"

namespace dtn {
namespace {

// The usual change from one cell to the next, under each prior.
constexpr double kSmoothStep = 0.1;
constexpr double kVariationStep = 0.33;
// Smaller changes than this count as smooth in the total variation.
constexpr double kSoftening = 0.005;
// The share of its secant's curvature that an edge keeps, without which steps would overshoot.
constexpr double kLeastCurvature = 0.25;

}  // namespace

Roughness::Roughness(const Pixels& pixels, std::span<const Index> cells) {
  for (Index first = 0; first < std::ssize(cells); ++first) {
    for (Index second = first + 1; second < std::ssize(cells); ++second) {
      const int square =
          (pixels.place_of(cells[first]) - pixels.place_of(cells[second])).square().sum();
      if (square <= 2) pairs_.push_back({first, second, 1 / std::sqrt(square)});
    }
  }
}

// By Crofton's formula, a curve cuts pairs in proportion to its length.
double Roughness::energy(Prior prior, const ComplexVector& logarithms) const {
  double sum = 0;
  for (const auto& [a, b, nearness] : pairs_) {
    const double square = std::norm(logarithms[a] - logarithms[b]);
    sum += prior == Prior::kSmooth
               ? nearness * nearness * square / (2 * kSmoothStep * kSmoothStep)
               : nearness * std::sqrt(square + kSoftening * kSoftening) / kVariationStep;
  }
  return sum;
}

Roughness::Quadratic Roughness::smooth() const {
  Quadratic result{Eigen::ArrayX2d(pairs_.size(), 2), Eigen::ArrayX2d::Zero(std::ssize(pairs_), 2)};
  for (Index k = 0; const Pair& pair : pairs_)
    result.weights.row(k++) = pair.nearness * pair.nearness / (2 * kSmoothStep * kSmoothStep);
  return result;
}

// The dual variable is the slope that the earlier quadratic has here, within the energy's own
// bounds.
Roughness::Quadratic Roughness::total_variation(const ComplexVector& logarithms,
                                                const Quadratic& earlier) const {
  Quadratic result = smooth();
  for (Index k = 0; const auto& [a, b, nearness] : pairs_) {
    const Complex step = logarithms[a] - logarithms[b];
    const Eigen::Array<double, 1, 2> difference(step.real(), step.imag());
    const double size = std::sqrt(std::norm(step) + kSoftening * kSoftening);
    const double steepest = nearness / (2 * kVariationStep);
    result.weights.row(k) = steepest / size;
    if (earlier.weights.size() > 0) {
      const auto dual = ((earlier.offsets.row(k) + earlier.weights.row(k) * difference) / steepest)
                            .max(-1)
                            .min(1);
      result.weights.row(k) *= (1 - dual * difference / size).max(kLeastCurvature);
    }
    result.offsets.row(k) = (steepest / size - result.weights.row(k)) * difference;
    ++k;
  }
  return result;
}

Vector Roughness::steepest_steps(const ComplexVector& logarithms) const {
  Vector steps = Vector::Zero(logarithms.size());
  for (const auto& [a, b, nearness] : pairs_) {
    for (const Index cell : {a, b})
      steps[cell] = std::max(steps[cell], std::abs(logarithms[a] - logarithms[b]));
  }
  return steps;
}

void Roughness::add(const Quadratic& quadratic, Index part, double factor, const Vector& values,
                    Eigen::Ref<Matrix> triangle, Eigen::Ref<Vector> gradient) const {
  for (Index k = 0; const auto& [a, b, nearness] : pairs_) {
    const double weight = factor * quadratic.weights(k, part);
    const double slope = factor * quadratic.offsets(k++, part) + weight * (values[a] - values[b]);
    triangle(a, a) += weight;
    triangle(b, b) += weight;
    triangle(a, b) -= weight;
    gradient[a] += slope;
    gradient[b] -= slope;
  }
}

}  // namespace dtn
