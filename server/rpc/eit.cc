#include "core/eit/sensitivity.h"
#include "core/error.h"
#include "server/limits.h"
#include "server/query/reference.h"
#include "server/query/sites.h"
#include "server/rpc/eit_handlers.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

Phasors scaled(Phasors phasors, Complex factor) {
  phasors.values *= factor;
  phasors.errors *= std::abs(factor);
  return phasors;
}

Complex conductivity_of(const Experiment& experiment) {
  return experiment.materials().conductivity.value_or(1);
}

bool at_an_electrodes_end(const Body& body, Point point) {
  return std::ranges::any_of(body.electrodes(), [&](const Footprint& electrode) {
    const Loop& loop = body.domain().loops()[electrode.loop];
    return std::min(length(loop.at(electrode.begin).point - point),
                    length(loop.at(electrode.end).point - point)) <=
           1e-6 * electrode.width() + body.domain().resolution();
  });
}

v1::Field potentials(const Call& call, const Experiment& experiment, const Response& solution,
                     const Sites& sites, Quantity quantity) {
  const Matrix& drives = experiment.protocol().drives;
  const PatternField field =
      solution.field({sites.points, sites.directions(quantity)}, call.checkpoint);
  const Phasors driven = scaled({complex_product(field.values, drives.cast<Complex>()),
                                 field.errors * drives.cwiseAbs().colwise().sum()},
                                experiment.volts() / conductivity_of(experiment));
  for (Index i = 0; sites.kind == Sites::Kind::kPoints && i < driven.values.rows(); ++i) {
    const bool singular =
        quantity != Quantity::kValue && at_an_electrodes_end(solution.body(), sites.points[i]);
    if (!singular && driven.values.row(i).allFinite()) continue;
    throw ApiError(v1::REASON_BAD_POINT,
                   "point {} at {} is on a point electrode, an electrode's end or a corner, where "
                   "the field is singular; use a point beside it",
                   i + 1, experiment.domain().describe(sites.points[i]));
  }
  v1::Field message = sites.write(experiment.domain(), {driven.values.real(), driven.errors});
  if (!is_real(driven.values))
    *message.mutable_values_imag() =
        sites.write(experiment.domain(), {driven.values.imag(), driven.errors}).values();
  return message;
}

std::optional<Cells> read_cells(const Domain& domain, const v1::SensitivityRequest& request,
                                Index values_each) {
  if (request.has_pixels()) {
    require_range("the count of pixels", request.pixels(), 1, kMaxPixels);
    require_within(values_each * request.pixels() * request.pixels(), kMaxAnswerValues,
                   "values to return");
    return Cells::pixels(domain, request.pixels());
  }
  if (!request.has_mesh()) return std::nullopt;
  const auto& mesh = request.mesh();
  const Matrix triangles = read_columns(mesh.triangles(), "triangles");
  require_within(triangles.cols(), kMaxTriangles, "triangles");
  require_within(values_each * triangles.cols(), kMaxAnswerValues, "values to return");
  return Cells::triangles(domain, read_points(mesh.nodes(), "mesh nodes", 3 * kMaxTriangles),
                          triangles, mesh.one_based() ? 1 : 0);
}

v1::Field write_jacobian(CellJacobian jacobian) {
  v1::Field field = write_field(Answer{std::move(jacobian.values), std::move(jacobian.errors)});
  if (jacobian.values_imag.size() > 0)
    *field.mutable_values_imag() = write_columns(jacobian.values_imag);
  return field;
}

v1::Field jacobian(const Call& call, const v1::SensitivityRequest& request,
                   Experiment& experiment) {
  const Protocol& protocol = experiment.grounded();
  const Complex conductivity = conductivity_of(experiment);
  const Complex by_conductivity = experiment.volts() / (conductivity * conductivity);
  const Index electrodes = protocol.drives.rows();
  if (const std::optional<Cells> cells = read_cells(
          experiment.domain(), request, std::max(protocol.size(), electrodes * electrodes / 4))) {
    const auto solution = experiment.solve();
    const std::string key = fmt::format("cells {} {} {}", experiment.key(), request.pixels(),
                                        content_hash(request.mesh().SerializeAsString()));
    const auto energies = Memo(call.cache, "energies").if_familiar(key).get(key, [&] {
      return std::make_shared<CellEnergies>(*solution, *cells, call.checkpoint);
    });
    return write_jacobian(sensitivity_on(*energies, protocol, by_conductivity));
  }
  if (request.has_points()) {
    const auto sites = interior_sites(call.cache, experiment.recipe(), request.points());
    require_within(sites->reply_size() * std::max(protocol.size(), electrodes), kMaxAnswerValues,
                   "values to return");
    return write_field(
        scaled(sensitivity_at(*experiment.solve(), protocol, sites->points, call.checkpoint),
               by_conductivity));
  }
  if (!request.contact_impedances())
    throw ApiError(v1::REASON_BAD_REQUEST, "give points, pixels, a mesh or contact_impedances");
  return write_field(scaled(sensitivity_to_contacts(*experiment.solve(), protocol),
                            experiment.volts() / experiment.units().length));
}

}  // namespace

v1::ForwardResponse handle(const Call& call, const v1::ForwardRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  const Protocol& protocol = experiment.grounded();
  std::shared_ptr<const Sites> sites;
  if (request.targets_case() != v1::ForwardRequest::TARGETS_NOT_SET || request.gradient()) {
    const Index columns = std::max(protocol.drives.rows(), protocol.drives.cols());
    sites = interior_sites_of(call.cache, experiment.recipe(), request,
                              columns * (request.gradient() ? 3 : 1));
  }
  const auto solution = experiment.solve();
  Phasors readings =
      scaled({protocol.read(solution->transfer()), protocol.read_errors(solution->errors())},
             experiment.volts() / conductivity_of(experiment));
  experiment.require_accuracy(*solution, readings);
  const v1::Protocol& given = request.experiment().protocol();
  if (given.has_matrices() || given.trigonometric()) {
    readings.values.resize(protocol.size() / protocol.drives.cols(), protocol.drives.cols());
    readings.errors.resizeLike(readings.values);
  }

  v1::ForwardResponse response;
  response.set_operator_name(experiment.operator_name());
  *response.mutable_measurements() = write_field(readings);
  if (request.labels())
    *response.mutable_labels() = write_columns(experiment.protocol().labels(first_number(given)));
  if (!sites) return response;
  *response.mutable_potential() = potentials(call, experiment, *solution, *sites, Quantity::kValue);
  if (request.gradient()) {
    *response.mutable_gradient_x() =
        potentials(call, experiment, *solution, *sites, Quantity::kSlopeX);
    *response.mutable_gradient_y() =
        potentials(call, experiment, *solution, *sites, Quantity::kSlopeY);
  }
  if (request.has_grid())
    *response.mutable_points() = write_points(experiment.domain(), sites->pixels);
  return response;
}

v1::SensitivityResponse handle(const Call& call, const v1::SensitivityRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  v1::SensitivityResponse response;
  *response.mutable_jacobian() = jacobian(call, request, experiment);
  response.set_operator_name(experiment.operator_name());
  if (request.labels())
    *response.mutable_labels() =
        write_columns(experiment.protocol().labels(first_number(request.experiment().protocol())));
  return response;
}

v1::FitBackgroundResponse handle(const Call& call, const v1::FitBackgroundRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  const BackgroundTask task = read_reference(experiment, request.reference(),
                                             first_number(request.experiment().protocol()));
  return write_background(experiment, fit_reference(call, experiment, task));
}

}  // namespace dtn::server
