// The forward problem, solved for every unit pattern: current 1 into one electrode, and an equal
// share out of each. Any pattern whose currents sum to zero is a combination of those. The
// background's conductivity and the thickness are 1. Immutable, and so safe to share between
// threads.
#pragma once

#include <memory>

#include "core/eit/contacts.h"
#include "core/eit/forward_model.h"
#include "core/eit/interfaces.h"
#include "core/memo.h"

namespace dtn {

class Response {
 public:
  // The errors of the transfer matrix by cause, relative to its largest entry.
  struct Causes {
    double sources = 0;
    double electrodes = 0;
    double inclusions = 0;
    double total() const { return sources + electrodes + inclusions; }
  };

  // Refines the inclusions' panels towards the tolerance. The memo must be the body's own.
  Response(std::shared_ptr<const Body> body, Medium medium, double tolerance, const Memo& memo = {},
           const Checkpoint& checkpoint = {});

  const Body& body() const { return *body_; }
  const std::shared_ptr<const Body>& shared_body() const { return body_; }
  const Medium& medium() const { return medium_; }
  // Null without inclusions.
  const Interfaces* interfaces() const { return interfaces_.get(); }

  // The voltages, which sum to zero, with a column for each pattern. For a point electrode's own
  // current it holds only a finite part, which means nothing.
  const ComplexMatrix& transfer() const { return transfer_; }
  const Matrix& errors() const { return errors_; }
  const Causes& causes() const { return causes_; }
  Point worst_point() const { return worst_point_; }

  // The coefficients of the electrodes' and the inclusions' layers.
  const ComplexMatrix& densities() const { return densities_; }
  const ComplexMatrix& charges() const { return charges_; }

  // The potential, from the same ground as the voltages, or a derivative of it.
  PatternField field(const Targets& targets, const Checkpoint& checkpoint = {}) const;
  // The same without the inclusions' own layer.
  ComplexMatrix outer_field(const Targets& targets) const;

  std::size_t bytes() const;

 private:
  void solve_inclusions(const Contacts& contacts, double tolerance, const Memo& memo,
                        const Checkpoint& checkpoint, ComplexMatrix& state, ComplexMatrix& leaks);
  void estimate_errors(const ComplexMatrix& leaks);
  Vector field_errors(const Targets& targets) const;

  std::shared_ptr<const Body> body_;
  Medium medium_;
  std::shared_ptr<const Interfaces> interfaces_;
  ComplexMatrix densities_;
  ComplexMatrix charges_;
  ComplexMatrix strengths_;
  ComplexMatrix transfer_;
  Matrix electrode_tails_;
  Matrix panel_tails_;
  Matrix errors_;
  Causes causes_;
  Point worst_point_;
};

}  // namespace dtn
