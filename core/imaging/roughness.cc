#include "core/imaging/roughness.h"

namespace dtn {
namespace {

// The usual change from one cell to the next, under each prior.
constexpr double kSmoothStep = 0.1;
constexpr double kVariationStep = 0.2;
// Smaller changes than this count as smooth in the total variation.
constexpr double kSoftening = 0.005;

}  // namespace

Roughness::Roughness(const Covering& covering, std::span<const Index> cells) {
  const Partition& partition = covering.partition;
  for (Index own = 0; const Index cell : cells) {
    const Box box = partition.box(cell);
    partition.tree().for_each_meeting(
        Box::around(box.center(), 0.4 * box.diagonal()), [&](Index other) {
          const auto found = std::ranges::lower_bound(cells, other);
          if (other <= cell || found == cells.end() || *found != other) return;
          const double distance = length(partition.center(other) - box.center());
          if (distance < 1.01 * box.diagonal())
            pairs_.push_back({own, found - cells.begin(), (box.high - box.low).real() / distance});
        });
    ++own;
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

Vector Roughness::weights(Prior prior, const ComplexVector& logarithms) const {
  return Vector::NullaryExpr(std::ssize(pairs_), [&](Index k) {
    const auto& [a, b, nearness] = pairs_[k];
    if (prior == Prior::kSmooth) return nearness * nearness / (2 * kSmoothStep * kSmoothStep);
    return nearness /
           (2 * kVariationStep *
            std::sqrt(std::norm(logarithms[a] - logarithms[b]) + kSoftening * kSoftening));
  });
}

Vector Roughness::steepest_steps(const ComplexVector& logarithms) const {
  Vector steps = Vector::Zero(logarithms.size());
  for (const auto& [a, b, nearness] : pairs_) {
    for (const Index cell : {a, b})
      steps[cell] = std::max(steps[cell], std::abs(logarithms[a] - logarithms[b]));
  }
  return steps;
}

void Roughness::add(const Vector& weights, const Vector& values, Eigen::Ref<Matrix> triangle,
                    Eigen::Ref<Vector> gradient) const {
  for (Index k = 0; const auto& [a, b, nearness] : pairs_) {
    const double weight = weights[k++];
    triangle(a, a) += weight;
    triangle(b, b) += weight;
    triangle(a, b) -= weight;
    gradient[a] += weight * (values[a] - values[b]);
    gradient[b] -= weight * (values[a] - values[b]);
  }
}

}  // namespace dtn
