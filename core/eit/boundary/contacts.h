// The electrode model: from the currents driven, and any potential that inclusions add, to the
// current densities under the electrodes and their voltages.
// By Galerkin's method (docs/theory.md#the-boundary-engine).
#pragma once

#include "core/eit/boundary/electrode_operator.h"
#include "core/numerics/complex.h"

namespace dtn {

// A state has a row for each coefficient of the body's layer, and then one for each voltage.
struct Contacts {
  // Leaves `from_potentials` empty unless `with_potentials`.
  Contacts(const ElectrodeOperator& op, ElectrodeModel of, ComplexVector lengths,
           bool with_potentials);

  ElectrodeModel model;
  ComplexVector zeta;
  // Column k is the state for the unit pattern k: current 1 into electrode k, and an equal share
  // out of each.
  ComplexMatrix from_patterns;
  // A state for the integral of an added potential against each function of the layer.
  ComplexMatrix from_potentials;

  // How far the states are from meeting the electrodes' conditions.
  struct Residual {
    Matrix errors;  // Of the transfer matrix.
    Matrix tails;   // A row for each element: the root of the energy that its density misses.
  };
  // `added` is the inclusions' potential, in the rows of ElectrodeOperator::self_potentials.
  Residual residual(const ElectrodeOperator& op, const ComplexMatrix& states,
                    ComplexMatrix added) const;

  std::size_t bytes() const {
    return complex_bytes(from_patterns) + complex_bytes(from_potentials);
  }
};

// ∫ a b ds between the functions of an element; 0 for a point.
Matrix mass_of(const Element& element);

}  // namespace dtn
