// The stiffness of every cell of a mesh, for one weight. Immutable.
#pragma once

#include <functional>

#include "core/cells/fitted_mesh.h"
#include "core/cells/polynomials.h"

namespace dtn {

// A weight at each of the points, which are a rule's in one cell after another.
using Weights = std::function<Vector(std::span<const Position>)>;

// The cell's measure times J⁻¹ J⁻ᵀ there, in the order of Polynomials::integrand.
Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 6> metric(const CellShape& shape,
                                                      const Barycentric& at);

class Stiffness {
 public:
  // At unit conductivity.
  Stiffness(const FittedMesh& mesh, const Polynomials& polynomials);
  // The least weight in each cell multiplies that, so that quadrature errs only on the rest.
  Stiffness(const FittedMesh& mesh, const Stiffness& unit, const Weights& weights);

  // `scale` times the cell's column, which Polynomials lays out and pads.
  void write(int cell, double scale, double* column) const;
  Vector of(int cell) const;

  // What one without weights takes.
  static std::size_t bytes_for(const FittedMesh& mesh, const Polynomials& polynomials);

 private:
  const Polynomials& polynomials_;
  // Making a straight cell's column from its metric is quicker than reading it from memory.
  Matrix metrics_;
  // The other cells' columns, and for each cell its place among them, or -1.
  Matrix table_;
  std::vector<int> places_;
};

}  // namespace dtn
