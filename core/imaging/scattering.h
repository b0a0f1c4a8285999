// The scattering transform t(k) of the D-bar method, from a change of the transfer matrix
// (docs/theory.md#d-bar). Immutable.
#pragma once

#include "core/imaging/lattice.h"

namespace dtn {

class Scattering {
 public:
  // For the body that `homogeneous` solves, and every k of a grid within `radius`.
  Scattering(const ForwardSolution& homogeneous, const Lattice& lattice, double radius);

  // A local point as z, in which the body just fits into the unit disk.
  Complex scaled(Point point) const { return (point - middle_) / reach_; }
  static constexpr double kSpacing = 0.6;
  // By rising modulus.
  const ComplexVector& frequencies() const { return frequencies_; }
  ComplexVector transform(const Matrix& transfer_change) const;

  std::size_t bytes() const;

 private:
  Point middle_;
  double reach_ = 0;
  ComplexVector frequencies_;
  // These act on currents, which stand for the harmonic functions that they cause.
  Matrix neumann_to_dirichlet_;  // Of the homogeneous body, without its electrodes' own drops.
  Matrix single_layer_;
  std::vector<Matrix> faddeev_;  // For each k, what Faddeev's Green's function adds to that.
  ComplexMatrix incoming_;       // exp(i k z), with a column for each k.
  ComplexMatrix outgoing_;       // exp(i k̄ z̄).
};

}  // namespace dtn
