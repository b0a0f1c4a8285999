// How the inclusions' layer and the body act on each other, in stages that depend on more and more,
// so that each can be kept for as long as it holds. A flux has a row for each node of the layer,
// and is the normal derivative there.
#pragma once

#include <memory>

#include "core/eit/contacts.h"
#include "core/eit/interfaces.h"

namespace dtn {

// The fluxes from the layer itself, the body's sources and the electrodes, all in free space.
struct FreeFluxes {
  FreeFluxes(const Body& body, std::shared_ptr<const Interfaces> layers);

  std::shared_ptr<const Interfaces> interfaces;
  Matrix own_flux;
  Matrix source_flux;
  Matrix electrode_flux;

  std::size_t bytes() const {
    return bytes_of(own_flux) + bytes_of(source_flux) + bytes_of(electrode_flux);
  }
};

// The flux of each unit pattern in the homogeneous body.
struct Incident {
  Incident(const Body& body, const FreeFluxes& fluxes, const Contacts& contacts);

  ComplexMatrix flux;

  std::size_t bytes() const { return complex_bytes(flux); }
};

// The insulated body's answer to each coefficient of the layer.
struct Coupling {
  Coupling(const Body& body, const FreeFluxes& fluxes);

  Matrix strengths;
  Matrix check_flux;  // The layer's own, at the body's check points.
  Matrix potentials;  // Integrated against each function of the electrodes.

  std::size_t bytes() const {
    return bytes_of(strengths) + bytes_of(check_flux) + bytes_of(potentials);
  }
};

// The layer's equations once the electrodes' unknowns are eliminated.
struct Reduced {
  Reduced(const Body& body, const FreeFluxes& fluxes, const Coupling& coupling,
          const Contacts& contacts);

  ComplexMatrix state;  // The electrodes' densities and voltages for each coefficient.
  ComplexMatrix feedback;

  std::size_t bytes() const { return complex_bytes(state) + complex_bytes(feedback); }
};

}  // namespace dtn
