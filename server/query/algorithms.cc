#include "server/query/algorithms.h"

#include "core/error.h"
#include "core/imaging/absolute.h"
#include "core/imaging/dbar.h"
#include "core/imaging/greit.h"
#include "server/api_error.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

using ImageRequest = v1::ReconstructRequest;
using Made = std::shared_ptr<const Reconstruction>;

std::shared_ptr<const Lattice> lattice_of(const Ingredients& from, const Pixels& pixels) {
  return from.call.cached(
      Key<Lattice>(from.experiment_key, from.baseline.background->zeta, pixels.side),
      [&] { return std::make_shared<Lattice>(from.baseline.solution(), pixels); });
}

Made make_linear(const Ingredients& from) {
  const Background& background = *from.baseline.background;
  const Key<BumpJacobian> key(from.experiment_key, background.zeta, background.measured.kept);
  return std::make_shared<LinearImager>(from.baseline, *from.call.cached(key, [&] {
    return std::make_shared<BumpJacobian>(*background.solution, background.measured.protocol);
  }));
}

Made make_greit(const Ingredients& from) {
  return std::make_shared<GreitImager>(
      from.baseline, *lattice_of(from, GreitImager::pixels_of(from.baseline.solution().body())));
}

double describe_greit(const Reconstruction& made, const ImageRequest& request,
                      v1::ReconstructResponse& response) {
  const auto& greit = dynamic_cast<const GreitImager&>(made);
  const auto wanted =
      request.has_noise_figure() ? std::optional(request.noise_figure()) : std::nullopt;
  const double regularisation =
      request.has_regularisation() ? request.regularisation() : greit.regularisation_for(wanted);
  response.set_noise_figure(greit.noise_figure(regularisation));
  for (const auto& [position, merit] : greit.merits(regularisation)) {
    v1::ReconstructResponse::Merit& row = *response.add_merits();
    row.set_position(position);
    row.set_amplitude_response(merit.amplitude_response);
    row.set_position_error(merit.position_error);
    row.set_resolution(merit.resolution);
    row.set_shape_deformation(merit.shape_deformation);
    row.set_ringing(merit.ringing);
  }
  return regularisation;
}

Made make_absolute(const Ingredients& from) {
  const bool smooth = from.request.prior() == ImageRequest::PRIOR_SMOOTH;
  return std::make_shared<AbsoluteImager>(from.baseline,
                                          smooth ? Prior::kSmooth : Prior::kTotalVariation);
}

Made make_dbar(const Ingredients& from) {
  const ImageRequest& request = from.request;
  return std::make_shared<DbarImager>(
      from.baseline, lattice_of(from, BumpJacobian::cells_of(from.baseline.solution().body())),
      request.has_truncation_radius() ? std::optional(request.truncation_radius()) : std::nullopt,
      !request.reference().has_frames());
}

v1::Medium uniform_on_pixels(const Body& body) {
  const Pixels pixels = AbsoluteImager::pixels_of(body);
  v1::Medium medium;
  medium.mutable_inclusions();
  *medium.mutable_conductivity_map()->mutable_pixels() =
      write_columns(Matrix::Ones(pixels.side, pixels.size() / pixels.side));
  return medium;
}

v1::Medium uniform_in_plane(const Body& body) {
  as_plane(body, "D-bar");
  v1::Medium medium;
  medium.mutable_inclusions();
  medium.mutable_conductivity()->set_re(1);
  return medium;
}

void require_own_options(const ImageRequest& request, ImageRequest::Algorithm name) {
  const auto require = [&](bool given, ImageRequest::Algorithm owner, std::string_view rule) {
    if (given && name != owner) throw ApiError(v1::REASON_BAD_OPTIONS, "{}", rule);
  };
  require(request.segment(), ImageRequest::ALGORITHM_LINEAR, "only the linear algorithm segments");
  require(request.has_noise_figure(), ImageRequest::ALGORITHM_GREIT,
          "only GREIT has a noise figure");
  require(request.prior() != ImageRequest::PRIOR_UNSPECIFIED, ImageRequest::ALGORITHM_ABSOLUTE,
          "only the absolute algorithm has a choice of priors");
  require(request.has_truncation_radius(), ImageRequest::ALGORITHM_DBAR,
          "only D-bar has a truncation radius");
  if (request.has_noise_figure() && request.has_regularisation())
    throw ApiError(v1::REASON_BAD_OPTIONS, "give a noise figure or a regularisation, but not both");
  if (request.has_regularisation())
    require_range("the regularisation", request.regularisation(), 1e-6, 1);
  if (request.has_truncation_radius())
    require_range("the truncation radius", request.truncation_radius(), 1, 12);
  if (!ImageRequest::Prior_IsValid(request.prior()))
    throw ApiError(v1::REASON_BAD_REQUEST, "there is no prior {}",
                   static_cast<int>(request.prior()));
}

}  // namespace

const Algorithm& algorithm_of(const v1::ReconstructRequest& request) {
  using enum Algorithm::References;
  static const std::map<int, Algorithm> table{
      {ImageRequest::ALGORITHM_LINEAR, {.references = kNeeded, .make = make_linear}},
      {ImageRequest::ALGORITHM_GREIT,
       {.references = kNeeded, .make = make_greit, .describe = describe_greit}},
      {ImageRequest::ALGORITHM_ABSOLUTE,
       {.references = kRefused,
        .own_medium = uniform_on_pixels,
        .make = make_absolute,
        .fits_contacts = true}},
      {ImageRequest::ALGORITHM_DBAR,
       {.references = kOptional,
        .own_medium = uniform_in_plane,
        .make = make_dbar,
        .real_only = true}}};
  const ImageRequest::Algorithm name = request.algorithm() == ImageRequest::ALGORITHM_UNSPECIFIED
                                           ? ImageRequest::ALGORITHM_LINEAR
                                           : request.algorithm();
  const auto found = table.find(name);
  if (found == table.end())
    throw ApiError(v1::REASON_BAD_REQUEST, "there is no algorithm {}", static_cast<int>(name));
  require_own_options(request, name);
  return found->second;
}

std::string options_key(const v1::ReconstructRequest& request) {
  return Key<Algorithm>(request.algorithm(), request.prior(), request.truncation_radius(),
                        request.reference().has_frames())
      .text();
}

}  // namespace dtn::server
