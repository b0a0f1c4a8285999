#include "core/eit/readings.h"
#include "core/error.h"
#include "core/numerics/parallel.h"
#include "server/query/reference.h"
#include "server/query/sites.h"
#include "server/rpc/eit_handlers.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

// Throws where a point that was asked for by name has no value.
v1::Field write_potentials(Experiment& experiment, const Sites& sites, Quantity quantity,
                           const Phasors& field) {
  const Body& body = experiment.body();
  for (Index i = 0; sites.kind == Sites::Kind::kPoints && i < field.values.rows(); ++i) {
    const bool singular =
        quantity != Quantity::kValue && body.dimension() == 2 &&
        on_an_end(as_plane(body), experiment.model().electrodes(), sites.points[i]);
    if (!singular && field.values.row(i).allFinite()) continue;
    throw ApiError(v1::REASON_BAD_POINT,
                   "point {} at {} is on a point electrode, an electrode's end or a corner, where "
                   "the field is singular; use a point beside it",
                   i + 1, body.describe(sites.positions[i]));
  }
  v1::Field message = sites.write(body, {field.values.real(), field.errors});
  if (!is_real(field.values))
    *message.mutable_values_imag() =
        sites.write(body, {field.values.imag(), field.errors}).values();
  return message;
}

v1::Matrix write_labels(const Experiment& experiment) {
  return write_columns(experiment.protocol().labels(experiment.first_electrode()));
}

void describe(const Experiment& experiment, const v1::ForwardRequest& request,
              v1::ForwardResponse& response) {
  response.set_operator_name(experiment.operator_name());
  response.set_engine(experiment.engine());
  if (request.labels()) *response.mutable_labels() = write_labels(experiment);
}

v1::ForwardResponse forward_batch(const Call& call, const v1::ForwardRequest& request) {
  require_within(request.media_size(), kMaxMedia, "media");
  if (request.targets_case() != v1::ForwardRequest::TARGETS_NOT_SET || request.gradient())
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "a batch of media gives measurements, and no potentials");
  std::vector<Phasors> frames(request.media_size());
  v1::ForwardResponse response;
  for_each_in_parallel(request.media_size(), machine().cores - 1, [&](int k) {
    try {
      Experiment experiment(call, request.experiment(), request.start_training(), request.media(k));
      require_within(request.media_size() * experiment.protocol().size(), kMaxAnswerValues,
                     "values to return");
      experiment.answer({.read = [&](const ForwardSolution& solution) {
        frames[k] = voltages(solution, experiment.grounded())
                        .times(experiment.volts() / experiment.conductivity());
        return relative_error(frames[k]);
      }});
      if (k == 0) describe(experiment, request, response);
    } catch (const Error& error) {
      throw Error(error.fault(), "medium {} (from 0): {}", k, error.what());
    }
  });
  const Index size = frames.front().values.size();
  Phasors all{ComplexMatrix(size, frames.size()), Matrix(size, frames.size())};
  for (Index k = 0; const auto& [values, errors] : frames) {
    all.values.col(k) = values;
    all.errors.col(k++) = errors;
  }
  *response.mutable_measurements() = write_field(all);
  return response;
}

}  // namespace

v1::ForwardResponse handle(const Call& call, const v1::ForwardRequest& request) {
  if (!request.media().empty() && !request.labels_only()) return forward_batch(call, request);
  Experiment experiment(call, request.experiment(), request.start_training());
  v1::ForwardResponse response;
  if (request.labels_only()) {
    *response.mutable_labels() = write_labels(experiment);
    return response;
  }
  const v1::Protocol& given = request.experiment().protocol();
  const Protocol& protocol = experiment.grounded();
  const Complex volts = experiment.volts() / experiment.conductivity();
  std::shared_ptr<const Sites> sites;
  std::vector<std::pair<Quantity, v1::Field*>> inside;
  if (request.targets_case() != v1::ForwardRequest::TARGETS_NOT_SET || request.gradient()) {
    inside = {{Quantity::kValue, response.mutable_potential()}};
    if (request.gradient()) {
      inside.emplace_back(Quantity::kSlopeX, response.mutable_gradient_x());
      inside.emplace_back(Quantity::kSlopeY, response.mutable_gradient_y());
      if (experiment.body().dimension() == 3)
        inside.emplace_back(Quantity::kSlopeZ, response.mutable_gradient_z());
    }
    const Index columns = std::max(protocol.drives.rows(), protocol.drives.cols());
    sites = interior_sites_of(call, experiment.spec(), request, columns * std::ssize(inside));
  }

  experiment.answer({.read = [&](const ForwardSolution& solution) {
    Phasors readings = voltages(solution, protocol).times(volts);
    double error = relative_error(readings);
    if (given.has_matrices() || given.trigonometric()) {
      readings.values.resize(protocol.size() / protocol.drives.cols(), protocol.drives.cols());
      readings.errors.resizeLike(readings.values);
    }
    *response.mutable_measurements() = write_field(readings);
    for (const auto& [quantity, message] : inside) {
      const Phasors field = potentials(solution, experiment.protocol().drives, sites->positions,
                                       sites->axes(quantity))
                                .times(volts);
      *message = write_potentials(experiment, *sites, quantity, field);
      const double allowance = quantity == Quantity::kValue ? 1 : kFluxAllowance;
      error = std::max(error, relative_error(field) / allowance);
    }
    return error;
  }});
  describe(experiment, request, response);
  if (request.has_grid())
    *response.mutable_points() = write_positions(experiment.body(), sites->pixels);
  return response;
}

v1::FitBackgroundResponse handle(const Call& call, const v1::FitBackgroundRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  Reference reference(call, experiment, request.reference());
  v1::FitBackgroundResponse response = reference.write(reference.fit(std::nullopt));
  reference.name_bad_electrodes(response);
  return response;
}

}  // namespace dtn::server
