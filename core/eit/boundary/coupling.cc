#include "core/eit/boundary/coupling.h"

#include "core/geometry/locate.h"
#include "core/laplace/far_field.h"

namespace dtn {
namespace {

TargetList along_normals(std::span<const Place> places) {
  return {.points = points_of(places), .directions = normals_of(places)};
}

Matrix proxy_flux(const Domain& domain, const Proxies& proxies, std::span<const Place> places) {
  return charge_rows(domain, proxies.points(), along_normals(places));
}

// The sources that go with these densities on the electrodes.
Matrix strengths_for(const ElectrodeOperator& op, const Matrix& densities) {
  return product(op.images().strengths, op.groups().condense(densities));
}

}  // namespace

IncidentField::IncidentField(const ElectrodeOperator& op, const Contacts& contacts)
    : coefficients_(op.model().sources.size() + op.layer().size(), op.electrode_count()) {
  const auto densities = contacts.from_patterns.topRows(op.layer().size());
  coefficients_ << by_parts(densities, [&](const Matrix& part) { return strengths_for(op, part); }),
      op.layer().gains().asDiagonal() * densities;
}

ComplexMatrix IncidentField::flux(const ElectrodeOperator& op, const Interfaces& interfaces) const {
  const TargetList nodes = along_normals(interfaces.nodes());
  const Sources& sources = op.model().sources;
  return by_parts(coefficients_, [&](const Matrix& part) -> Matrix {
    return field_of_sources(sources, part.topRows(sources.size()), nodes) +
           op.layer().field(nodes, part.bottomRows(op.layer().size()));
  });
}

OuterRows::OuterRows(const ElectrodeOperator& op, const Targets& targets)
    : sources(op.model().sources.rows(targets)), electrodes(op.layer().rows(targets)) {
  electrodes.array().rowwise() *= op.layer().gains().transpose().array();
}

CheckRows::CheckRows(const ElectrodeOperator& op, const Interfaces& interfaces)
    : own_flux(interfaces.own_flux(Interfaces::At::kChecks)),
      outer_flux(op, along_normals(interfaces.places(Interfaces::At::kChecks))),
      wall_flux(interfaces.layer().flux_rows(op.model().collocation.checks)) {}

Coupling::Coupling(const ElectrodeOperator& op, const Interfaces& interfaces) {
  const SingleLayer& layer = interfaces.layer();
  const Vector weights = layer.charges();
  strengths = op.insulation().cancel(layer.flux_rows(op.model().collocation.points), weights);
  potentials = op.layer().charge_potentials(points_of(interfaces.nodes())) * weights.asDiagonal();
  op.source_potentials().add(strengths, 0, potentials);
}

Coupling::Coupling(const ElectrodeOperator& op, const Proxies& proxies)
    : strengths(
          op.insulation().cancel(proxy_flux(op.domain(), proxies, op.model().collocation.points),
                                 Vector::Ones(std::ssize(proxies.points())))),
      potentials(op.layer().charge_potentials(proxies.points())) {
  op.source_potentials().add(strengths, 0, potentials);
}

Response::Response(const ElectrodeOperator& op, std::shared_ptr<const Coupling> insulated,
                   const Contacts& contacts)
    : coupling(std::move(insulated)),
      states(contacts.from_potentials(op, coupling->potentials.topRows(op.layer().size()))) {}

SplitMatrix Response::field(const ElectrodeOperator& op, const Targets& targets) const {
  const OuterRows rows(op, targets);
  const auto field_of = [&](const Matrix& part, const Matrix* further) -> Matrix {
    const Matrix densities = part.topRows(op.layer().size());
    Matrix strengths = strengths_for(op, densities);
    if (further != nullptr) strengths += *further;
    return product(rows.electrodes, densities) + product(rows.sources, strengths);
  };
  SplitMatrix result;
  result.real = field_of(states.real, &coupling->strengths);
  if (states.imag.size() > 0) result.imag = field_of(states.imag, nullptr);
  return result;
}

SplitMatrix Response::voltages(const ElectrodeOperator& op) const {
  return states.mapped([&](const Matrix& part) -> Matrix {
    const auto all = part.bottomRows(op.electrode_count());
    return all.rowwise() - all.colwise().mean();
  });
}

// The kernel between proxies and probes is ill-conditioned, but a response is as smooth in the
// place of its charge as in that of its target, so dividing by it on both sides leaves a tame
// matrix. Constants have no flux, and are left out.
RegularPart::RegularPart(const ElectrodeOperator& op, const Proxies& proxies,
                         const Response& response) {
  const auto from_probes = [&](const Matrix& from_proxies) -> Matrix {
    return proxies.probe_charges(from_proxies.transpose()).transpose();
  };
  charges = response.field(op, {.points = proxies.points()}).mapped([&](const Matrix& field) {
    return from_probes(proxies.probe_charges(field.rowwise() - field.colwise().mean()));
  });
  voltages = response.voltages(op).mapped(from_probes);
}

Reduced::Reduced(const ElectrodeOperator& op, const Interfaces& interfaces, const Matrix& own_flux,
                 std::shared_ptr<const Response> response)
    : response_(std::move(response)),
      feedback_(response_->field(op, along_normals(interfaces.nodes()))),
      voltages_(response_->voltages(op).whole()) {
  feedback_.real += own_flux;
}

Reduced::Reduced(const ElectrodeOperator& op, const Interfaces& interfaces, const Matrix& own_flux,
                 std::shared_ptr<const Response> response, std::shared_ptr<const Proxies> proxies,
                 const RegularPart& regular)
    : response_(std::move(response)),
      proxies_(std::move(proxies)),
      at_probes_(interfaces.layer().rows({.points = proxies_->probes()})) {
  const Matrix flux =
      charge_rows(op.domain(), proxies_->probes(), along_normals(interfaces.nodes()));
  const auto from_layer = [&](const Matrix& part) { return product(part, at_probes_); };
  feedback_ =
      regular.charges.mapped([&](const Matrix& part) { return product(flux, from_layer(part)); });
  feedback_.real += own_flux;
  voltages_ = regular.voltages.mapped(from_layer).whole();
}

ComplexMatrix Reduced::stand_ins(const ComplexMatrix& coefficients) const {
  if (!proxies_) return coefficients;
  return by_parts(coefficients,
                  [&](const Matrix& part) { return proxies_->charges(product(at_probes_, part)); });
}

double Reduced::stand_in_error(const ElectrodeOperator& op, const CheckRows& checks,
                               const ComplexMatrix& coefficients) const {
  if (!proxies_) return 0;
  const Matrix flux = proxy_flux(op.domain(), *proxies_, op.model().collocation.checks);
  return op.insulation()
      .flux_residuals(mixed_product(checks.wall_flux, coefficients) -
                      mixed_product(flux, stand_ins(coefficients)))
      .colwise()
      .sum()
      .maxCoeff();
}

}  // namespace dtn
