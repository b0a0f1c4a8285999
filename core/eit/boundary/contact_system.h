// The Galerkin equations of the complete electrode model, u + ζ j = U on each electrode and ∫ j =
// I, with each group's quiet functions eliminated. That leaves as unknowns the kept coefficients,
// and then the voltages. See docs/theory.md#the-boundary-engine.
#pragma once

#include "core/eit/boundary/electrode_operator.h"

namespace dtn {

// `added` is a potential on top of the layer's own, against each of its functions. Every call must
// have the same operator.
class ContactSystem {
 public:
  ContactSystem(const ElectrodeOperator& op, ComplexVector zeta);

  // The last rows are those of the currents.
  ComplexMatrix matrix(const ElectrodeOperator& op) const;
  // For no currents.
  ComplexMatrix right_side(const ElectrodeOperator& op, const Matrix& added) const;
  // From the unknowns to all coefficients, and then the voltages. `added` may be empty.
  ComplexMatrix states(const ElectrodeOperator& op, const ComplexMatrix& unknowns,
                       const Matrix& added) const;

  std::size_t bytes() const;

 private:
  // Both matrices take the residuals of a group's equations without its quiet functions.
  struct Elimination {
    ComplexMatrix quiet;      // To minus their coefficients.
    ComplexMatrix effects;    // To minus what those add to `rows`.
    std::vector<Index> rows;  // Of the matrix.
  };

  void add_contacts(const ElectrodeLayer& layer, std::span<const Index> rows,
                    std::span<const Index> columns, Eigen::Ref<ComplexMatrix> out) const;
  void set_equations(const ElectrodeOperator& op, std::span<const Index> rows,
                     Eigen::Ref<ComplexMatrix> out) const;
  ComplexMatrix equations(const ElectrodeOperator& op, const ElectrodeGroup& group) const;

  ComplexVector zeta_;
  std::vector<Elimination> eliminations_;  // For each group.
};

}  // namespace dtn
