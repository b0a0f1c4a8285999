#include "core/eit/coupling.h"

#include "core/geometry/locate.h"

namespace dtn {
namespace {

// Of the electrodes' densities, and of these strengths on top of those that go with them.
Matrix flux_of(const Body& body, const FreeFluxes& fluxes, const Matrix& densities,
               const Matrix* strengths = nullptr) {
  Matrix all = product(body.strengths(), densities);
  if (strengths != nullptr) all += *strengths;
  return product(fluxes.electrode_flux, densities) + product(fluxes.source_flux, all);
}

}  // namespace

FreeFluxes::FreeFluxes(const Body& body, std::shared_ptr<const Interfaces> layers)
    : interfaces(std::move(layers)), own_flux(interfaces->layer().flux_rows(interfaces->nodes())) {
  const std::vector<Point> points = points_of(interfaces->nodes());
  const std::vector<Point> normals = normals_of(interfaces->nodes());
  source_flux = body.model().sources.rows({points, normals});
  electrode_flux = body.layer().rows({points, normals}) * body.gains().asDiagonal();
}

Incident::Incident(const Body& body, const FreeFluxes& fluxes, const Contacts& contacts) {
  const auto densities = contacts.from_patterns.topRows(body.layer().size());
  flux = flux_of(body, fluxes, densities.real());
  if (!is_real(densities)) flux.imag() = flux_of(body, fluxes, densities.imag());
}

Coupling::Coupling(const Body& body, const FreeFluxes& fluxes) {
  const SingleLayer& layer = fluxes.interfaces->layer();
  const Vector weights = layer.charges();
  strengths = body.cancel(layer.flux_rows(body.model().collocation.points), weights);
  check_flux = layer.flux_rows(body.model().collocation.checks);
  potentials = product(body.source_potentials(), strengths);
  potentials += body.layer().rows({.points = points_of(fluxes.interfaces->nodes())}).transpose() *
                weights.asDiagonal();
}

Reduced::Reduced(const Body& body, const FreeFluxes& fluxes, const Coupling& coupling,
                 const Contacts& contacts) {
  const Index size = body.layer().size();
  const Matrix real = product(contacts.from_potentials.real(), coupling.potentials);
  state = real;
  feedback = fluxes.own_flux + flux_of(body, fluxes, real.topRows(size), &coupling.strengths);
  if (is_real(contacts.from_potentials)) return;
  state.imag() = product(contacts.from_potentials.imag(), coupling.potentials);
  feedback.imag() = flux_of(body, fluxes, state.topRows(size).imag());
}

}  // namespace dtn
