// What a solution leaves for the next one in the same body, which takes whatever still holds for
// its medium. That changes its cost and never its result.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/eit/boundary/coupling.h"

namespace dtn {

// The stages of coupling.h for one set of panels. The later ones are null until they are needed.
struct Stages {
  std::shared_ptr<const Interfaces> interfaces;
  std::shared_ptr<const Matrix> own_flux;
  std::shared_ptr<const CheckRows> checks;
  std::shared_ptr<const Coupling> coupling;
  // These depend on the contacts too.
  std::shared_ptr<const ComplexMatrix> incident;
  std::shared_ptr<const Reduced> direct;
  std::shared_ptr<const Reduced> compressed;  // Through proxies, or else the direct one.
};

// The panels that rehearsals chose, and what for.
struct PanelPlan {
  ComplexVector contrasts;
  double tolerance = 0;
  std::vector<Panel> panels;
};

// Copies share their matrices. Every call must have the same operator.
class WarmStart {
 public:
  // Drops what does not hold for these.
  void retain(const ElectrodeOperator& op, ElectrodeModel model, const ComplexVector& zeta,
              const std::shared_ptr<const Inclusions>& inclusions);

  const Contacts& contacts() const { return *contacts_; }
  const Inclusions& inclusions() const { return *inclusions_; }
  // For those inclusions and contacts.
  PanelPlan plan;

  std::vector<Panel> coarsest_panels(const ElectrodeOperator& op) const;
  // With the layer's own flux and the incident one. It lasts until the next call.
  Stages& free_stages(const ElectrodeOperator& op, std::vector<Panel> panels);
  // Adds the checks to those stages too.
  const Reduced& reduce(const ElectrodeOperator& op, Stages& stages, bool compress);

  std::size_t bytes() const;

 private:
  // The same for the proxies at one depth, which serve any inclusions.
  struct ProxyStages {
    std::shared_ptr<const Proxies> proxies;
    std::shared_ptr<const Coupling> coupling;
    // These depend on the contacts too.
    std::shared_ptr<const Response> response;
    std::shared_ptr<const RegularPart> regular;
  };

  const ProxyStages& proxy_stages(const ElectrodeOperator& op, double depth);
  // Null if proxies would not pay.
  std::shared_ptr<const Reduced> through_proxies(const ElectrodeOperator& op, const Stages& stages);

  std::shared_ptr<const Contacts> contacts_;
  std::shared_ptr<const IncidentField> incident_;  // Null until it is needed.
  std::shared_ptr<const Inclusions> inclusions_;
  std::vector<Stages> stages_;  // For those inclusions, the coarsest first.
  std::map<double, ProxyStages> by_depth_;
};

}  // namespace dtn
