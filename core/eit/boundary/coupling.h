// How the inclusions' layer and the body act on each other, in stages that depend on more and more,
// so that each can be kept for as long as it holds. A flux has a row for each node of the layer,
// and is the normal derivative there.
// They end in a Schur complement (docs/theory.md#the-boundary-engine).
#pragma once

#include <memory>

#include "core/eit/boundary/contacts.h"
#include "core/eit/boundary/interfaces.h"

namespace dtn {

// The fluxes at places on the outlines from the layer itself, the body's sources and the
// electrodes, all in free space.
struct FreeFluxes {
  FreeFluxes(const ElectrodeOperator& op, const Interfaces& interfaces, Interfaces::At where);

  Matrix own_flux;
  Matrix source_flux;
  Matrix electrode_flux;

  std::size_t bytes() const {
    return bytes_of(own_flux) + bytes_of(source_flux) + bytes_of(electrode_flux);
  }
};

// The flux of each unit pattern in the homogeneous body.
ComplexMatrix incident_flux(const ElectrodeOperator& op, const FreeFluxes& fluxes,
                            const Contacts& contacts);

// The insulated body's answer to each coefficient of the layer, and what checks a solution.
struct Coupling {
  Coupling(const ElectrodeOperator& op, const Interfaces& interfaces);

  Matrix strengths;
  Matrix free_potentials;  // The layer's own, in the electrodes' test rows.
  Matrix potentials;       // With the sources', against the functions of the electrodes' layer.
  Matrix check_flux;       // The layer's own, at the body's check points.
  FreeFluxes at_checks;    // At the layer's check points.

  std::size_t bytes() const {
    return bytes_of(strengths) + bytes_of(free_potentials) + bytes_of(potentials) +
           bytes_of(check_flux) + at_checks.bytes();
  }
};

// The layer's equations once the electrodes' unknowns are eliminated.
struct Reduced {
  Reduced(const ElectrodeOperator& op, const FreeFluxes& fluxes, const Coupling& coupling,
          const Contacts& contacts);

  ComplexMatrix state;  // The electrodes' densities and voltages for each coefficient.
  Matrix feedback;
  Matrix feedback_imag;  // Empty for real contacts.

  std::size_t bytes() const {
    return complex_bytes(state) + bytes_of(feedback) + bytes_of(feedback_imag);
  }
};

// The stages for one set of panels. The later ones are null until they are needed.
struct Stages {
  std::shared_ptr<const Interfaces> interfaces;
  std::shared_ptr<const FreeFluxes> fluxes;
  std::shared_ptr<const Coupling> coupling;
  // These depend on the contacts too.
  std::shared_ptr<const ComplexMatrix> incident;
  std::shared_ptr<const Reduced> reduced;
};

// The panels that rehearsals chose, and what for.
struct PanelPlan {
  ComplexVector contrasts;
  double tolerance = 0;
  std::vector<Panel> panels;
};

// What a solution leaves for the next one in the same body, which takes whatever still holds for
// its medium. That changes its cost and never its result. Copies share their matrices.
struct WarmStart {
  std::shared_ptr<const Contacts> contacts;
  std::shared_ptr<const Inclusions> inclusions;
  std::vector<Stages> stages;  // For those inclusions, the coarsest first.
  PanelPlan plan;              // For those inclusions and contacts.

  // Drops what does not hold for these.
  void retain(const ElectrodeOperator& op, ElectrodeModel model, const ComplexVector& zeta,
              const std::shared_ptr<const Inclusions>& others);
  // With all up to the incident flux, and if `coupled` the rest too.
  Stages stages_for(const ElectrodeOperator& op, std::vector<Panel> panels, bool coupled);
  std::size_t bytes() const;
};

}  // namespace dtn
