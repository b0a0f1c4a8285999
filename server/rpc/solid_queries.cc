#include "server/rpc/solid_queries.h"

#include "core/laplace/solid/steklov.h"
#include "server/query/accuracy.h"
#include "server/query/solid_batch.h"
#include "server/wire/matrix.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

// Where the flux is wanted. It selects the network for those places, and needs it trained only if
// they are its nodes.
template <typename Request>
SurfaceNodes flux_targets(Selection& selection, const Request& request, Index values_each) {
  Sites sites{.kind = request.has_points() ? Sites::Kind::kPoints : Sites::Kind::kNodes,
              .as_given = request.points()};
  SurfaceNodes targets;
  if (request.has_points()) {
    targets =
        locate_on_boundary(selection.spec().solid(),
                           read_positions(request.points(), 3, "points", kMaxSamples), "point");
  }
  fix_outputs(selection, sites, Quantity::kFlux);
  if (!request.has_points()) targets = selection.loaded<LoadedSolid>().model.nodes;
  require_within(values_each * std::ssize(targets.points), kMaxAnswerValues, "values to return");
  return targets;
}

}  // namespace

v1::EvaluateInteriorResponse on_solid(const Call& call, Selection& selection,
                                      const v1::EvaluateInteriorRequest& request) {
  const SolidBatch batch(call, request.data(), selection.spec());
  const auto sites = interior_sites_of(call, selection.spec(), request,
                                       batch.cases() * (request.gradient() ? 4 : 1));
  v1::EvaluateInteriorResponse response;
  std::vector<v1::Field*> fields{response.mutable_solution()};
  if (request.gradient()) {
    selection.require(Query::kBeyondValuesAndFlux, "gradients");
    fields.insert(fields.end(), {response.mutable_gradient_x(), response.mutable_gradient_y(),
                                 response.mutable_gradient_z()});
  }
  fix_outputs(selection, *sites, Quantity::kValue);
  std::vector<std::vector<Position>> directions(fields.size());
  for (std::size_t k = 0; k < fields.size(); ++k)
    directions[k] = sites->axes(static_cast<Quantity>(k));
  for (std::size_t k = 0;
       const Answer& answer : batch.answers(selection, sites->positions, directions))
    *fields[k++] = sites->write(selection.body(), answer);
  if (request.has_grid())
    *response.mutable_points() = write_positions(selection.body(), sites->pixels);
  response.set_operator_name(selection.operator_name());
  return response;
}

v1::ApplyDtnResponse on_solid(const Call& call, Selection& selection,
                              const v1::ApplyDtnRequest& request) {
  if (request.loop_totals() || request.smoothing_window() != 0)
    as_plane(selection.body(), "the total or the smoothing along a loop");
  const SolidBatch batch(call, request.data(), selection.spec());
  const SurfaceNodes targets = flux_targets(selection, request, batch.cases());
  v1::ApplyDtnResponse response;
  *response.mutable_flux() =
      write_field(batch.answers(selection, targets.points, {&targets.normals, 1}).front());
  response.set_operator_name(selection.operator_name());
  return response;
}

v1::GetDtnMatrixResponse on_solid(const Call& /*call*/, Selection& selection,
                                  const v1::GetDtnMatrixRequest& request) {
  if (request.has_trig()) as_plane(selection.body(), "a trigonometric basis");
  if (selection.spec().method().fix_outputs == nullptr)
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "a solid's matrix is learned; give the method least-squares");
  flux_targets(selection, request, read_resolution(selection.spec().options).nodes);
  const SolidModel& model = selection.loaded<LoadedSolid>().model;
  v1::GetDtnMatrixResponse response;
  response.set_operator_name(selection.operator_name());
  if (request.factors()) {
    *response.mutable_left() = write_columns(model.network.factors.back().transpose());
    *response.mutable_right() = write_columns(model.network.factors.front().transpose());
    return response;
  }
  const Matrix identity = Matrix::Identity(model.entry_errors.cols(), model.entry_errors.cols());
  *response.mutable_matrix() = write_field(
      Answer{model.network.apply(identity).transpose(), model.entry_errors.transpose()});
  return response;
}

v1::GetSpectrumResponse on_solid(const Call& /*call*/, Selection& selection,
                                 const v1::GetSpectrumRequest& request) {
  require_within(request.count(), kMaxSolidEigenvalues, "eigenvalues of a solid");
  const Tolerance tolerance =
      cell_tolerance(read_train_options(selection.spec().options).tolerance, kRoughTolerance);
  v1::GetSpectrumResponse response;
  const auto solve = [&] {
    const Answer answer =
        spectrum(selection.spec().solid(), selection.loaded<LoadedSolid>().model.grid,
                 request.count(), tolerance.aim);
    *response.mutable_eigenvalues() = write_field(answer);
    return request.count() == 1 ? 0 : answer.errors.maxCoeff() / answer.values.maxCoeff();
  };
  refine_to(tolerance, {solve, [](double /*error*/) { return false; },
                        [] { return "Ask for fewer eigenvalues, or for a looser tolerance"; }});
  response.set_operator_name(selection.operator_name());
  return response;
}

}  // namespace dtn::server
