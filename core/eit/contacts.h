// The electrode model: from the currents driven, and any potential that inclusions add, to the
// current densities under the electrodes and their voltages.
#pragma once

#include "core/eit/body.h"
#include "core/linalg/complex.h"

namespace dtn {

// Both matrices have a row for each coefficient of the body's layer, and then one for each voltage.
struct Contacts {
  // Leaves `from_potentials` empty unless `with_potentials`.
  Contacts(const Body& body, ElectrodeModel model, const ComplexVector& zeta, bool with_potentials);

  // Column k is for the unit pattern k: current 1 into electrode k, and an equal share out of each.
  ComplexMatrix from_patterns;
  // A column for the integral of an added potential against each function of the layer.
  ComplexMatrix from_potentials;

  std::size_t bytes() const {
    return complex_bytes(from_patterns) + complex_bytes(from_potentials);
  }
};

// ∫ a b ds between the functions of an element; 0 for a point.
Matrix mass_of(const Element& element);

}  // namespace dtn
