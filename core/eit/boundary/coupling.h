// How the inclusions' layer and the body act on each other, in stages that depend on more and more,
// so that each can be kept for as long as it holds. A flux has a row for each node of the layer,
// and is the normal derivative there.
// They end in a Schur complement (docs/theory.md#the-boundary-engine).
#pragma once

#include <memory>

#include "core/eit/boundary/by_parts.h"
#include "core/eit/boundary/contacts.h"
#include "core/eit/boundary/interfaces.h"
#include "core/eit/boundary/proxies.h"

namespace dtn {

// The unit patterns' field in the homogeneous body.
class IncidentField {
 public:
  IncidentField(const ElectrodeOperator& op, const Contacts& contacts);

  ComplexMatrix flux(const ElectrodeOperator& op, const Interfaces& interfaces) const;
  std::size_t bytes() const { return complex_bytes(coefficients_); }

 private:
  ComplexMatrix coefficients_;  // Of the sources, and then of the electrodes' layer in free space.
};

// The field in free space of each of the body's sources, and of each function of its electrodes.
struct OuterRows {
  OuterRows(const ElectrodeOperator& op, const Targets& targets);

  Matrix sources;
  Matrix electrodes;

  std::size_t bytes() const { return bytes_of(sources) + bytes_of(electrodes); }
};

// What a solution's residuals are made from.
struct CheckRows {
  CheckRows(const ElectrodeOperator& op, const Interfaces& interfaces);

  // The fluxes at the layer's check points.
  Matrix own_flux;
  OuterRows outer_flux;
  Matrix wall_flux;  // The layer's own, at the body's check points.

  std::size_t bytes() const {
    return bytes_of(own_flux) + outer_flux.bytes() + bytes_of(wall_flux);
  }
};

// The insulated body's answer to each of some charges: a layer's coefficients, or proxies.
struct Coupling {
  Coupling(const ElectrodeOperator& op, const Interfaces& interfaces);
  Coupling(const ElectrodeOperator& op, const Proxies& proxies);

  Matrix strengths;
  Matrix potentials;  // With the sources', in the electrodes' test rows.

  std::size_t bytes() const { return bytes_of(strengths) + bytes_of(potentials); }
};

// The same with the electrodes in contact.
struct Response {
  Response(const ElectrodeOperator& op, std::shared_ptr<const Coupling> insulated,
           const Contacts& contacts);

  std::shared_ptr<const Coupling> coupling;
  SplitMatrix states;  // The electrodes' densities and voltages.

  // The field of all but the charges themselves.
  SplitMatrix field(const ElectrodeOperator& op, const Targets& targets) const;
  // Less their mean.
  SplitMatrix voltages(const ElectrodeOperator& op) const;
  // Without the coupling.
  std::size_t bytes() const { return states.bytes(); }
};

// The regular part of the body's Green's function, for any inclusions that the proxies stand for.
// Both matrices take the inclusions' potential at the probes.
struct RegularPart {
  RegularPart(const ElectrodeOperator& op, const Proxies& proxies, const Response& response);

  SplitMatrix charges;  // At the probes. Their field is the response's.
  SplitMatrix voltages;

  std::size_t bytes() const { return charges.bytes() + voltages.bytes(); }
};

// The layer's equations once the electrodes' unknowns are eliminated.
class Reduced {
 public:
  // From the response to each of the layer's coefficients.
  Reduced(const ElectrodeOperator& op, const Interfaces& interfaces, const Matrix& own_flux,
          std::shared_ptr<const Response> response);
  // From that to each proxy.
  Reduced(const ElectrodeOperator& op, const Interfaces& interfaces, const Matrix& own_flux,
          std::shared_ptr<const Response> response, std::shared_ptr<const Proxies> proxies,
          const RegularPart& regular);

  // What each coefficient adds to the flux, and to the voltages.
  const SplitMatrix& feedback() const { return feedback_; }
  const ComplexMatrix& voltages() const { return voltages_; }

  const Response& response() const { return *response_; }
  // The charges of the response that stand for these coefficients.
  ComplexMatrix stand_ins(const ComplexMatrix& coefficients) const;
  // The most that a voltage can err for their sake, relative to the largest.
  double stand_in_error(const ElectrodeOperator& op, const CheckRows& checks,
                        const ComplexMatrix& coefficients) const;

  // Without the response.
  std::size_t bytes() const {
    return feedback_.bytes() + complex_bytes(voltages_) + bytes_of(at_probes_);
  }

 private:
  std::shared_ptr<const Response> response_;
  std::shared_ptr<const Proxies> proxies_;  // May be null.
  Matrix at_probes_;
  SplitMatrix feedback_;
  ComplexMatrix voltages_;
};

}  // namespace dtn
