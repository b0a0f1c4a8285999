// Priors on the logarithm of a conductivity that has a value for each cell
// (docs/theory.md#absolute-images).
#pragma once

#include <cstdint>

#include "core/eit/conductivity.h"

namespace dtn {

enum class Prior : std::uint8_t { kTotalVariation, kSmooth };

// Minus twice the logarithm of the prior's density, as a sum over neighbouring cells.
class Roughness {
 public:
  // `cells` are the covering's that have values of their own, in rising order.
  Roughness(const Covering& covering, std::span<const Index> cells);

  double energy(Prior prior, const ComplexVector& logarithms) const;
  // For each pair of neighbours, the weight of their squared difference in the quadratic that
  // touches the energy here, and is nowhere below it.
  Vector weights(Prior prior, const ComplexVector& logarithms) const;
  // Adds that quadratic's matrix to an upper triangle, and its product with `values` to `gradient`.
  void add(const Vector& weights, const Vector& values, Eigen::Ref<Matrix> triangle,
           Eigen::Ref<Vector> gradient) const;
  // For each cell, the largest difference from a neighbour.
  Vector steepest_steps(const ComplexVector& logarithms) const;

  std::size_t bytes() const { return pairs_.size() * sizeof(Pair); }

 private:
  // Pixels that share a side or a corner.
  struct Pair {
    Index first = 0;
    Index second = 0;     // The later one.
    double nearness = 0;  // A side over their distance.
  };

  std::vector<Pair> pairs_;
};

}  // namespace dtn
