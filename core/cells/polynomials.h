// Hierarchical polynomials on the reference triangle or tetrahedron, and their integrals. Each set
// is made once, and is safe to share between threads.
//
// A function belongs to a vertex, an edge, a face or the cell, and vanishes on the sides that do
// not touch that. Cells list their corners in ascending order, so neighbours' functions agree.
#pragma once

#include <vector>

#include "core/cells/simplices.h"
#include "core/numerics/matrix.h"

namespace dtn {

// Its weights sum to 1.
struct SimplexRule {
  std::vector<Barycentric> points;
  std::vector<double> weights;
};

// Collapsed Gauss points, `count` along each axis.
SimplexRule simplex_rule(int dimension, int count);
// The same on the side that is opposite a corner.
SimplexRule side_rule(int dimension, int opposite, int count);

// A solution is made of the first `size` functions, which span the degree. The rest are of the next
// degree, and only test it.
class Polynomials {
 public:
  static constexpr int kMaxDegree = 4;  // The least is 2.
  static const Polynomials& of(int dimension, int degree);

  struct Function {
    unsigned corners = 0;         // A bit for each corner of what it belongs to.
    std::array<int, 4> orders{};  // Of a further factor for each of those but the first.
  };

  struct Side {
    SimplexRule rule;
    Matrix roots;  // The functions at each of its points, times the root of its weight.
    Matrix mass;   // The mean of φᵢ φⱼ.
  };

  struct Quadrature {
    SimplexRule rule;
    Matrix integrands;  // At each of its points in turn, times its weight.
  };

  Polynomials(int in_dimension, int of_degree);

  Index tests() const { return std::ssize(functions) - size; }
  // The coefficients of the function that is 1.
  Vector constant() const {
    return Vector::NullaryExpr(size, [&](Index i) { return i <= dimension ? 1.0 : 0.0; });
  }
  // Of the first `count` functions, or all.
  Vector values(const Barycentric& at, Index count = 0) const;
  // A row for each function, by the barycentric coordinates from the second on.
  Matrix slopes(const Barycentric& at) const;

  // A cell's stiffness is a column of ∫ ∇φᵢ·∇φⱼ: for each function j the `size` solution functions
  // i, and then for each test function its own.
  Index own_energies() const { return size * std::ssize(functions); }
  Index stiffness_size() const { return own_energies() + tests(); }
  // That integrand at a point, padded, with a column for each entry of a symmetric metric: row by
  // row, up to the diagonal.
  Matrix integrand(const Barycentric& at) const;

  int dimension;
  int degree;
  Index size = 0;
  std::vector<Function> functions;
  // For curved cells, and for what a weight adds to its least value in a cell.
  Quadrature fine;
  Quadrature for_weights;
  Matrix mean_integrand;
  // For each axis, the solution functions' slopes in the functions of one degree less.
  std::vector<Matrix> derivatives;
  std::vector<Side> sides;  // Opposite each corner.
};

}  // namespace dtn
