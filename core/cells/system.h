// The finite-element equations for one medium, their solutions, and a hierarchical estimate of
// their errors (docs/theory.md#the-cell-engine).
#pragma once

#include <optional>

#include "core/cells/space.h"

namespace dtn {

struct Coefficients {
  // A cell's stiffness is the sum over the terms of its own scale times its own column.
  struct Term {
    std::shared_ptr<const Stiffness> stiffness;
    ComplexVector scales;
  };

  // At unit conductivity, and without conductances.
  static Coefficients uniform(const Space& space);

  std::vector<Term> terms;
  // For each cell: the size of its conductivity, and the share of its energy that the terms may
  // miss.
  Vector sizes;
  Vector uncertain;
  // For each tie, its conductance. Without those, each port instead drives the current density
  // Uₖ φₖ into the body.
  std::optional<ComplexVector> conductances;

  bool is_real() const;
};

// Several solutions on one space, with a row for each.
template <typename Scalar>
struct Fields {
  Padded<Scalar> values;  // A column for each unknown.
  // A column for each test function: the residual against it, over the root of its energy. Then
  // some for each uncertain cell. The error of a form between two solutions is about the product of
  // their rows.
  Padded<Scalar> residuals;
  Vector test_roots;           // Those roots.
  std::vector<int> uncertain;  // The cell of each further column.

  // Σ |r(a)| |r(b)| over the columns, for each pair of a column of `left` and one of `right`, which
  // combine the solutions.
  Vector errors(const Matrix& left, const Matrix& right,
                std::span<const std::array<Index, 2>> pairs) const;
  // Σ r(a) conj r(b), for each pair of the first `count` solutions.
  ComplexMatrix products(Index count) const;
  // From a number for each column of the residuals to their sums by cell.
  Vector by_cell(const Space& space, const Vector& by_column) const;
  std::size_t bytes() const {
    return values.rows() * (values.cols() + residuals.cols()) * sizeof(Scalar);
  }
};

// Refers to all that it is given.
template <typename Scalar>
class System {
 public:
  System(const Space& space, const Coefficients& coefficients);

  // From the ports' values to their currents. Without conductances, to minus their ∫ φₖ u.
  const Dense<Scalar>& admittance() const { return factors_.schur_complement(); }
  // With a row of values of the ports for each solution.
  Fields<Scalar> fields(const Dense<Scalar>& port_values) const;

 private:
  const Scalar* stiffness(int cell) const;
  // A tie's rows for the solution functions and the ports, and its columns for those and then the
  // test functions.
  Dense<Scalar> tie_matrix(int number) const;
  const Scalar* element_matrix(int element) const;
  void hold(const Tie& tie, const Dense<Scalar>& port_values,
            const Eigen::VectorX<Scalar>& energies, Fields<Scalar>& fields) const;
  void add_uncertain(Fields<Scalar>& fields) const;

  const Space& space_;
  const Coefficients& coefficients_;
  // One term of a cell's stiffness; and their sum, or a tie's matrix.
  Padded<double> term_;
  mutable Dense<Scalar> scratch_;
  FrontalFactors<Scalar> factors_;
};

template <typename Scalar>
Scalar narrowed_to(Complex number) {
  if constexpr (std::is_same_v<Scalar, double>) {
    return number.real();
  } else {
    return number;
  }
}

// Combines the rows by each column of `patterns`.
template <typename Scalar>
Padded<Scalar> combined_rows(const Matrix& patterns, const Padded<Scalar>& rows) {
  const Padded<Scalar> weights(patterns.cols(), patterns.rows());
  weights.view().setZero().topRows(patterns.cols()) = patterns.transpose();
  Padded<Scalar> result(weights.rows(), rows.cols());
  result.view().setZero();
  add_product(weights.rows(), rows.cols(), weights.cols(), weights.data(),
              {rows.data(), 1, rows.rows()}, result.data());
  return result;
}

}  // namespace dtn
