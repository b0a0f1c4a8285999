// The electrode model: from the currents driven, and any potential that inclusions add, to the
// current densities under the electrodes and their voltages.
// By Galerkin's method (docs/theory.md#the-boundary-engine).
#pragma once

#include <optional>

#include "core/eit/boundary/contact_system.h"

namespace dtn {

// A state has a row for each coefficient of the body's layer, and then one for each voltage.
class Contacts {
 public:
  Contacts(const ElectrodeOperator& op, ElectrodeModel of, ComplexVector lengths,
           bool for_potentials);

  ElectrodeModel model;
  ComplexVector zeta;
  // Column k is the state for the unit pattern k: current 1 into electrode k, and an equal share
  // out of each.
  ComplexMatrix from_patterns;

  // Whether it was made for potentials, and so has the states for those that are added. They are
  // given by their integrals against each function of the layer.
  bool takes_potentials() const { return model == ElectrodeModel::kGap || system_; }
  ComplexMatrix from_potentials(const ElectrodeOperator& op, const Matrix& added) const;

  // How far the states are from meeting the electrodes' conditions.
  struct Residual {
    Matrix errors;  // Of the transfer matrix.
    Matrix tails;   // A row for each element: the root of the energy that its density misses.
  };
  // `added` is the inclusions' potential, in the layer's test rows. It may be empty.
  Residual residual(const ElectrodeOperator& op, const ComplexMatrix& states,
                    const ComplexMatrix& added) const;

  std::size_t bytes() const {
    return complex_bytes(from_patterns) + bytes_of(inverse_) + bytes_of(inverse_imag_) +
           (system_ ? system_->bytes() : 0);
  }

 private:
  std::optional<ContactSystem> system_;
  Matrix inverse_;       // Of its matrix.
  Matrix inverse_imag_;  // Empty for real contacts.
};

// For the complete model, the densities of Contacts::from_patterns as the groups condense them, at
// less cost.
ComplexMatrix kept_densities(const ElectrodeOperator& op, const ComplexVector& zeta);

}  // namespace dtn
