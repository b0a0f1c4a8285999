#include "server/query/imager.h"

#include "core/error.h"
#include "core/imaging/segment.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

constexpr int kDefaultPixels = 64;
constexpr Index kMostReadings = 20'000;
constexpr Index kMostElectrodes = 128;
constexpr Index kMostSegmentedFrames = 64;

}  // namespace

Imager::Imager(const Call& call, const v1::ReconstructRequest& request)
    : call_(call),
      request_(request),
      experiment_(call, request.experiment(), request.start_training()),
      reference_(experiment_, request.reference(), first_number(request.experiment().protocol())) {
  const int pixels = request.pixels() == 0 ? kDefaultPixels : request.pixels();
  require_range("the count of pixels", pixels, 1, kMaxPixels);
  if (request.has_regularisation())
    require_range("the regularisation", request.regularisation(), 1e-6, 1);
  require_within(reference_.protocol.size(), kMostReadings, "measurements to image");
  require_within(reference_.protocol.drives.rows(), kMostElectrodes, "electrodes to image with");
  if (request.segment() && !experiment_.materials().inclusions.empty()) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "segmenting needs a homogeneous reference, and this setup has inclusions");
  }
  canvas_ = call.cache.get(fmt::format("canvas {} {}", experiment_.recipe().domain_id, pixels),
                           [&] { return std::make_shared<Canvas>(experiment_.domain(), pixels); });
  const std::string content = content_hash(request.experiment().protocol().SerializeAsString()) +
                              content_hash(request.reference().SerializeAsString());
  key_ = fmt::format("reference {} {}", experiment_.key(), content);
  state_ = call.cache.get(key_, [&] {
    const Background background = reference_.fit(experiment_, true);
    return std::make_shared<State>(background,
                                   experiment_.solve(experiment_.medium(background.zeta), 1e-4));
  });
}

v1::ReconstructResponse Imager::heading() const {
  v1::ReconstructResponse response;
  response.set_operator_name(experiment_.operator_name());
  *response.mutable_background() = reference_.write(experiment_, state_->background);
  return response;
}

ComplexVector Imager::normalised(const ComplexVector& kept) const {
  const Background& background = state_->background;
  return (reference_.magnitudes ? with_signs_of(background.readings, kept) : kept) *
         (background.conductivity / experiment_.volts());
}

std::shared_ptr<const Imager::Reconstruction> Imager::reconstruction_for(
    const std::vector<Index>& present) {
  if (last_ && present == present_) return last_;
  present_ = present;
  return last_ = call_.cache.get(key_ + content_hash(key_of_numbers(present)), [&] {
    const Response& response = *state_->response;
    const auto energies = call_.cache.get(
        fmt::format("imaging cells {} {}", experiment_.key(),
                    key_of_numbers(state_->background.zeta)),
        [&] {
          return std::make_shared<CellEnergies>(
              response, Cells::pixels(experiment_.domain(), Canvas::kCells), call_.checkpoint);
        });
    const Protocol protocol = reference_.protocol.subset(present);
    const ComplexVector reference =
        protocol.without_grounds(normalised(reference_.values)(present));
    return std::make_shared<Reconstruction>(
        protocol, reference, LinearImager(response, *energies, protocol, reference.real()));
  });
}

Vector Imager::add_objects(const Reconstruction& with, const Vector& change, const Vector& frame,
                           int number, v1::ReconstructResponse& response) const {
  const Segmentation found =
      segment(*state_->response, with.protocol, with.imager, change, frame, call_.checkpoint);
  for (const Blob& blob : found.blobs) {
    auto& object = *response.add_objects();
    object.set_frame(number);
    *object.mutable_inclusion()->mutable_curve() = write_curve(blob.curve(experiment_.domain()));
    *object.mutable_inclusion()->mutable_conductivity() =
        write_complex(state_->background.conductivity * (1 - blob.contrast) / (1 + blob.contrast));
  }
  response.add_misfits(found.misfit);
  return found.classes(experiment_.domain(), canvas_->pixels());
}

Imager::Picture Imager::image(const ComplexVector& frame, int number,
                              v1::ReconstructResponse& response) {
  const Background& background = state_->background;
  std::vector<Index> present;
  present.reserve(reference_.kept.size());
  for (Index i = 0; i < std::ssize(reference_.kept); ++i) {
    if (!std::isnan(frame[reference_.kept[i]].real())) present.push_back(i);
  }
  if (present.size() < 2)
    throw ApiError(v1::REASON_BAD_DATA, "frame {} shares only {} values with the reference",
                   number + 1, present.size());
  const auto with = reconstruction_for(present);
  const Whitening& whitening = with->imager.whitening();
  const ComplexVector values = with->protocol.without_grounds(
      normalised(frame(std::span(reference_.kept)))(std::span(present)));
  const ComplexVector change = values - with->reference;
  if (request_.segment()) {
    return {.values = add_objects(*with, whitening.calibrated(change.real()),
                                  whitening.calibrated(values.real()), number, response)};
  }

  const auto estimate_for = [&](const Vector& part, std::optional<double> regularisation) {
    return with->imager.estimate(whitening(whitening.calibrated(part)), regularisation);
  };
  const auto painted = [&](const LinearImager::Estimate& one) -> Vector {
    return (canvas_->paint(one.weights).array() + one.uniform) * canvas_->mask().array();
  };
  const auto estimate = estimate_for(change.real(), request_.has_regularisation()
                                                        ? std::optional(request_.regularisation())
                                                        : std::nullopt);
  response.add_regularisations(estimate.regularisation);
  response.add_misfits(estimate.misfit);
  const Complex conductivity = background.conductivity;
  const Vector relative = painted(estimate);
  Picture picture{.values = conductivity.real() * relative,
                  .deviations = with->imager.deviations(estimate, canvas_->pixels())};
  picture.deviations.array() *= std::abs(conductivity) * canvas_->mask().array();
  if (is_real(change) && conductivity.imag() == 0) return picture;
  const Vector relative_imag = painted(estimate_for(change.imag(), estimate.regularisation));
  picture.values -= conductivity.imag() * relative_imag;
  picture.values_imag = conductivity.imag() * relative + conductivity.real() * relative_imag;
  return picture;
}

void Imager::add_images(const v1::Frames& message, v1::ReconstructResponse& response) {
  const ComplexMatrix frames = read_frames(message, experiment_.protocol(), "a frame");
  const Index size = canvas_->mask().size();
  require_within(frames.cols() * size, kMaxAnswerValues, "values to return");
  if (request_.segment()) require_within(frames.cols(), kMostSegmentedFrames, "frames to segment");
  Matrix values(size, frames.cols());
  Matrix deviations(request_.segment() ? 0 : size, frames.cols());
  Matrix values_imag;
  for (int j = 0; j < frames.cols(); ++j) {
    call_.checkpoint();
    const Picture picture = image(frames.col(j), j, response);
    values.col(j) = picture.values;
    deviations.col(j) = picture.deviations;
    if (picture.values_imag.size() == 0) continue;
    if (values_imag.size() == 0) values_imag = (0 * canvas_->mask()).replicate(1, frames.cols());
    values_imag.col(j) = picture.values_imag;
  }
  v1::Field& images = *response.mutable_images();
  *images.mutable_values() = write_columns(values);
  if (values_imag.size() > 0) *images.mutable_values_imag() = write_columns(values_imag);
  if (!request_.segment()) *images.mutable_error_estimate() = write_columns(deviations);
}

}  // namespace dtn::server
