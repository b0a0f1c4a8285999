// Goal-oriented adaptivity: solve, estimate, mark and refine, until a form between the ports is
// known well enough (docs/theory.md#the-cell-engine).
#pragma once

#include <variant>

#include "core/cells/system.h"
#include "core/numerics/refinement.h"

namespace dtn {

// The default aims, for a smooth medium in the plane and for all else.
inline constexpr double kSmoothTolerance = 3e-4;
inline constexpr double kRoughTolerance = 3e-3;

inline double usual_cell_tolerance(int dimension, bool is_rough) {
  return dimension == 3 || is_rough ? kRoughTolerance : kSmoothTolerance;
}

// Without one that is given, an answer may be ten times worse than the aim.
inline Tolerance cell_tolerance(std::optional<double> given, double usual) {
  return given ? Tolerance::of(given, usual) : Tolerance{.aim = usual, .limit = 10 * usual};
}

// Entries pᵢᵀ form pⱼ, for pairs of patterns. Each is of one of two kinds, and is judged against
// the largest of its own kind.
struct Goal {
  Matrix patterns;
  Eigen::MatrixXi kinds;  // For each pair; -1 if it does not count.
  double least_scale = 0;
};

struct PortProblem {
  struct Drive {
    ComplexMatrix form;
    ComplexMatrix port_values;  // A row for each of the form's.
  };

  // Refines the grid under a mesh, so that its indicators will sum to what is allowed.
  std::function<void(Simplices&, const FittedMesh&, const Vector& indicators, double allowed)>
      refine;
  std::function<std::shared_ptr<const Space>(const Simplices&, int degree)> discretise;
  std::function<Coefficients(const Space&)> coefficients;
  std::function<Drive(const Space&, const ComplexMatrix& admittance)> drive;
  Goal goal;
  // The user's, if there is one. It is refused as soon as it is seen to need too much memory.
  std::optional<double> demanded;
};

// The solution on one space. A plain value.
struct Approximation {
  std::shared_ptr<const Space> space;
  ComplexMatrix admittance;
  ComplexMatrix form;
  std::variant<Fields<double>, Fields<Complex>> fields;
  // For a solid: the sum of the residuals' products, with their signs, for each pair of solutions.
  ComplexMatrix correction;
  // What the residuals' products are multiplied by, for all that the test functions miss.
  double allowance = 0;
  // The goal's entries and their errors without that, or 0 for those that do not count; and the
  // scale of each kind.
  ComplexMatrix entries;
  Matrix entry_errors;
  std::array<double, 2> scales{};
  double relative_error = 0;

  double error() const { return allowance * relative_error; }
  // For each pair of a column of `left` and one of `right`: the error of leftᵀ form right.
  Vector errors(const Goal& goal, const Matrix& left, const Matrix& right,
                std::span<const std::array<Index, 2>> pairs) const;
  // The same, without the goal's own.
  Vector fresh_errors(const Matrix& left, const Matrix& right,
                      std::span<const std::array<Index, 2>> pairs) const;
  // Each cell's share of the goal's error.
  Vector indicators(const Goal& goal) const;
  // Without its space.
  std::size_t bytes() const;
};

struct Adapted {
  Approximation approximation;
  std::optional<Simplices> grid;  // If it has changed.
};

// Starts from a grid and its space. The degree rises to `top_degree` before cells shrink. It ends
// at the tolerance, or where memory or rounding would not allow more.
Adapted adapt(const PortProblem& problem, const Simplices& grid, std::shared_ptr<const Space> space,
              int top_degree, double tolerance);

}  // namespace dtn
