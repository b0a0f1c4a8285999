#include "core/eit/boundary/coupling.h"

#include "core/eit/boundary/by_parts.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr std::size_t kMostStages = 12;

// Of the electrodes' densities, and of these strengths on top of those that go with them.
Matrix flux_of(const ElectrodeOperator& op, const FreeFluxes& fluxes, const Matrix& densities,
               const Matrix* strengths = nullptr) {
  Matrix all = product(op.images().strengths, op.groups().condense(densities));
  if (strengths != nullptr) all += *strengths;
  return product(fluxes.electrode_flux, densities) + product(fluxes.source_flux, all);
}

}  // namespace

FreeFluxes::FreeFluxes(const ElectrodeOperator& op, const Interfaces& interfaces,
                       Interfaces::At where)
    : own_flux(interfaces.own_flux(where)) {
  const std::span<const Place> places = interfaces.places(where);
  const std::vector<Point> points = points_of(places);
  const std::vector<Point> normals = normals_of(places);
  source_flux = op.model().sources.rows({points, normals});
  electrode_flux = op.layer().rows({points, normals}) * op.layer().gains().asDiagonal();
}

ComplexMatrix incident_flux(const ElectrodeOperator& op, const FreeFluxes& fluxes,
                            const Contacts& contacts) {
  return by_parts(contacts.from_patterns.topRows(op.layer().size()),
                  [&](const Matrix& part) { return flux_of(op, fluxes, part); });
}

Coupling::Coupling(const ElectrodeOperator& op, const Interfaces& interfaces)
    : at_checks(op, interfaces, Interfaces::At::kChecks) {
  const SingleLayer& layer = interfaces.layer();
  const Vector weights = layer.charges();
  const Index size = op.layer().size();
  strengths = op.insulation().cancel(layer.flux_rows(op.model().collocation.points), weights);
  free_potentials =
      op.layer().charge_potentials(points_of(interfaces.nodes())) * weights.asDiagonal();
  potentials = free_potentials.topRows(size);
  op.source_potentials().add(strengths, 0, potentials);
  check_flux = layer.flux_rows(op.model().collocation.checks);
}

Reduced::Reduced(const ElectrodeOperator& op, const FreeFluxes& fluxes, const Coupling& coupling,
                 const Contacts& contacts)
    : state(contacts.from_potentials(op, coupling.potentials)) {
  const auto densities = state.topRows(op.layer().size());
  feedback = fluxes.own_flux + flux_of(op, fluxes, densities.real(), &coupling.strengths);
  if (!is_real(densities)) feedback_imag = flux_of(op, fluxes, densities.imag());
}

void WarmStart::retain(const ElectrodeOperator& op, ElectrodeModel model, const ComplexVector& zeta,
                       const std::shared_ptr<const Inclusions>& others) {
  if (others && !(inclusions && *inclusions == *others)) {
    inclusions = others;
    stages.clear();
    plan = {};
  }
  if (contacts && contacts->model == model && contacts->zeta == zeta &&
      (!others || contacts->takes_potentials()))
    return;
  contacts = std::make_shared<Contacts>(op, model, zeta, others != nullptr);
  plan = {};
  for (Stages& one : stages) one = {one.interfaces, one.fluxes, one.coupling};
}

Stages WarmStart::stages_for(const ElectrodeOperator& op, std::vector<Panel> panels, bool coupled) {
  auto found = std::ranges::find_if(
      stages, [&](const Stages& one) { return one.interfaces->panels() == panels; });
  if (found == stages.end()) {
    if (stages.size() == kMostStages) stages.resize(kMostStages / 2);
    const auto made =
        std::make_shared<Interfaces>(inclusions, std::move(panels), op.domain().diameter());
    found = stages.insert(stages.end(),
                          {made, std::make_shared<FreeFluxes>(op, *made, Interfaces::At::kNodes)});
  }
  auto& [interfaces, fluxes, coupling, incident, reduced] = *found;
  if (!incident) incident = std::make_shared<ComplexMatrix>(incident_flux(op, *fluxes, *contacts));
  if (coupled && !coupling) coupling = std::make_shared<Coupling>(op, *interfaces);
  if (coupled && !reduced) reduced = std::make_shared<Reduced>(op, *fluxes, *coupling, *contacts);
  return *found;
}

std::size_t WarmStart::bytes() const {
  std::size_t total = (contacts ? contacts->bytes() : 0) + (inclusions ? inclusions->bytes() : 0);
  for (const auto& [interfaces, fluxes, coupling, incident, reduced] : stages) {
    total += interfaces->bytes() + fluxes->bytes() + (coupling ? coupling->bytes() : 0) +
             (incident ? complex_bytes(*incident) : 0) + (reduced ? reduced->bytes() : 0);
  }
  return total;
}

}  // namespace dtn
