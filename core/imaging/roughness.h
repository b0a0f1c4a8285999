// Priors on the logarithm of a conductivity that has a value for each cell
// (docs/theory.md#absolute-images).
#pragma once

#include <cstdint>

#include "core/geometry/pixels.h"
#include "core/numerics/complex.h"

namespace dtn {

enum class Prior : std::uint8_t { kTotalVariation, kSmooth };

// Minus twice the logarithm of the prior's density, as a sum over neighbouring cells.
class Roughness {
 public:
  // Half the slope of each pair's term is its offset, plus its weight times the pair's difference.
  // There are columns for the real and the imaginary parts.
  struct Quadratic {
    Eigen::ArrayX2d weights;
    Eigen::ArrayX2d offsets;
  };

  // `cells` are the pixels that have values of their own, in rising order.
  Roughness(const Pixels& pixels, std::span<const Index> cells);

  double energy(Prior prior, const ComplexVector& logarithms) const;
  // Quadratics that stand in for the energy.
  Quadratic smooth() const;
  // By the primal-dual Newton method of Chan, Golub and Mulet. `earlier` may be empty.
  Quadratic total_variation(const ComplexVector& logarithms, const Quadratic& earlier) const;
  // For the real or the imaginary parts: adds its matrix to an upper triangle, and half its
  // gradient at `values` to `gradient`.
  void add(const Quadratic& quadratic, Index part, double factor, const Vector& values,
           Eigen::Ref<Matrix> triangle, Eigen::Ref<Vector> gradient) const;
  // For each cell, the largest difference from a neighbour.
  Vector steepest_steps(const ComplexVector& logarithms) const;

  std::size_t bytes() const { return pairs_.size() * sizeof(Pair); }

 private:
  // Pixels that share a side or a corner, or voxels that share a face or an edge.
  struct Pair {
    Index first = 0;
    Index second = 0;     // The later one.
    double nearness = 0;  // A side over their distance.
  };

  std::vector<Pair> pairs_;
};

}  // namespace dtn
