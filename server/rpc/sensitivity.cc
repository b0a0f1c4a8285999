#include "core/eit/readings.h"
#include "core/error.h"
#include "server/query/experiment.h"
#include "server/query/sites.h"
#include "server/rpc/eit_handlers.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// Pipelines ask again for the same Jacobian, but most media come only once. The first request
// leaves only a note, so that it pushes nothing out of the cache.
struct KeptJacobian {
  std::optional<v1::SensitivityResponse> response;
  std::size_t bytes() const { return response ? response->ByteSizeLong() : 0; }
};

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

// Takes the Jacobian from a solution, and returns its relative error.
using Reader = std::function<double(const ForwardSolution&, v1::Field&)>;

Reader reader_for(const Call& call, const v1::SensitivityRequest& request,
                  const Experiment& experiment) {
  const Protocol& protocol = experiment.grounded();
  const Complex factor = experiment.volts() / std::pow(experiment.conductivity(), 2);
  const Index electrodes = protocol.drives.rows();
  const auto write = [](const Phasors& jacobian, v1::Field& field) {
    field = write_field(jacobian);
    return relative_error(jacobian);
  };
  if (std::optional<Cells> cells = read_cells(
          experiment.domain(), request, std::max(protocol.size(), electrodes * electrodes / 4))) {
    return
        [&, factor, cells = std::move(*cells)](const ForwardSolution& solution, v1::Field& field) {
          CellJacobian jacobian = solution.jacobian(protocol, cells, factor, call.checkpoint);
          const double error = request.experiment().has_tolerance() ? relative_error(jacobian) : 0;
          field = write_jacobian(std::move(jacobian));
          return error;
        };
  }
  if (request.has_points()) {
    const auto sites = interior_sites(call, experiment.spec(), request.points());
    require_within(sites->reply_size() * std::max(protocol.size(), electrodes), kMaxAnswerValues,
                   "values to return");
    return [&, factor, sites, write](const ForwardSolution& solution, v1::Field& field) {
      return write(point_jacobian(solution, protocol, sites->points, call.checkpoint).times(factor),
                   field);
    };
  }
  if (!request.contact_impedances())
    throw ApiError(v1::REASON_BAD_REQUEST, "give points, pixels, a mesh or contact_impedances");
  return [&, write](const ForwardSolution& solution, v1::Field& field) {
    return write(
        solution.contact_jacobian(protocol).times(experiment.volts() / experiment.units().length),
        field);
  };
}

}  // namespace

v1::SensitivityResponse handle(const Call& call, const v1::SensitivityRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  const Reader read = reader_for(call, request, experiment);
  const Key<KeptJacobian> key(experiment.key(), content_hash(request.SerializeAsString()));
  const auto kept = call.cache.find(key);
  if (kept && kept->response) return *kept->response;

  v1::SensitivityResponse response;
  experiment.answer({.read = [&](const ForwardSolution& solution) {
    return read(solution, *response.mutable_jacobian()) / kFluxAllowance;
  }});
  response.set_operator_name(experiment.operator_name());
  if (request.labels())
    *response.mutable_labels() =
        write_columns(experiment.protocol().labels(first_number(request.experiment().protocol())));
  call.cache.put(key, {kept ? std::optional(response) : std::nullopt});
  return response;
}

}  // namespace dtn::server
