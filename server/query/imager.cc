#include "server/query/imager.h"

#include "core/error.h"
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
      experiment_(call, request.experiment(), request.start_training()) {
  const int pixels = request.pixels() == 0 ? kDefaultPixels : request.pixels();
  require_range("the count of pixels", pixels, 1, kMaxPixels);
  if (request.has_regularisation())
    require_range("the regularisation", request.regularisation(), 1e-6, 1);
  require_within(experiment_.protocol().drives.rows(), kMostElectrodes, "electrodes to image with");
  if (request.segment() && !experiment_.is_homogeneous()) {
    throw ApiError(
        v1::REASON_BAD_OPTIONS,
        "segmenting needs a homogeneous reference, and this one has inclusions or varies");
  }
  canvas_ = call.cached(Key<Canvas>(experiment_.spec().domain_id, pixels),
                        [&] { return std::make_shared<Canvas>(experiment_.domain(), pixels); });
  key_ = experiment_.key() + content_hash(request.experiment().protocol().SerializeAsString());
  reference_key_ = key_ + content_hash(request.reference().SerializeAsString());
  reference_ = call.cached(Key<Reference>(reference_key_), [&] {
    const Background background = fit_reference(experiment_, request.reference(),
                                                first_number(request.experiment().protocol()),
                                                experiment_.materials().conductivity);
    require_within(std::ssize(background.measured.kept), kMostReadings, "measurements to image");
    return std::make_shared<Reference>(background, write_background(experiment_, background),
                                       experiment_.spec().options, experiment_.operators());
  });
  experiment_.resume(reference_->options);
}

v1::ReconstructResponse Imager::heading() const {
  v1::ReconstructResponse response;
  response.set_operator_name(reference_->message.operator_name());
  *response.mutable_background() = reference_->message;
  return response;
}

const DifferenceImager& Imager::imager_for(const ComplexVector& frame, int number) {
  const std::shared_ptr<const Background> background(reference_, &reference_->background);
  const std::vector<Index> shared = shared_readings(*background, frame);
  if (last_ && shared == last_->imager.shared()) return last_->imager;
  if (shared.size() < 2) {
    throw ApiError(v1::REASON_BAD_DATA, "frame {} shares only {} values with the reference",
                   number + 1, shared.size());
  }
  last_ = call_.cached(Key<Reconstruction>(reference_key_, shared), [&] {
    const Key<BumpJacobian> key(key_, background->zeta, background->measured.kept);
    const auto jacobian = call_.cached(key, [&] {
      return std::make_shared<BumpJacobian>(experiment_.domain(), *background->solution,
                                            background->measured.protocol, call_.checkpoint);
    });
    return std::make_shared<Reconstruction>(
        DifferenceImager(experiment_.domain(), background, *jacobian, shared),
        reference_->operators);
  });
  return last_->imager;
}

Vector Imager::add_objects(const Segmentation& found, int number,
                           v1::ReconstructResponse& response) const {
  for (const Blob& blob : found.blobs) {
    auto& object = *response.add_objects();
    object.set_frame(number);
    *object.mutable_inclusion()->mutable_curve() = write_curve(blob.curve(experiment_.domain()));
    *object.mutable_inclusion()->mutable_conductivity() =
        write_complex(blob.conductivity(reference_->background.conductivity));
  }
  return found.classes(experiment_.domain(), canvas_->pixels());
}

Image Imager::add_image(const ComplexVector& frame, int number, v1::ReconstructResponse& response) {
  const DifferenceImager& imager = imager_for(frame, number);
  const ComplexVector values = imager.normalised(frame);
  if (imager.is_implausible(values)) {
    reference_->background.require_same_order(experiment_.grounded(),
                                              experiment_.model().electrodes(), frame,
                                              fmt::format("frame {}", number + 1));
  }
  if (request_.segment()) {
    const Segmentation found = imager.segment(values, experiment_.model());
    return {.values = add_objects(found, number, response), .misfit = found.misfit};
  }
  Image image = imager.image(
      values, *canvas_,
      request_.has_regularisation() ? std::optional(request_.regularisation()) : std::nullopt);
  response.add_regularisations(image.regularisation);
  return image;
}

void Imager::add_images(const v1::Frames& message, v1::ReconstructResponse& response) {
  const ComplexMatrix frames =
      read_frames(message, experiment_.protocol(), "a frame") / experiment_.volts();
  const Index size = canvas_->mask().size();
  require_within(frames.cols() * size, kMaxAnswerValues, "values to return");
  if (request_.segment()) require_within(frames.cols(), kMostSegmentedFrames, "frames to segment");
  Matrix values(size, frames.cols());
  Matrix deviations(request_.segment() ? 0 : size, frames.cols());
  Matrix values_imag;
  for (int j = 0; j < frames.cols(); ++j) {
    call_.checkpoint();
    const Image image = add_image(frames.col(j), j, response);
    response.add_misfits(image.misfit);
    values.col(j) = image.values;
    deviations.col(j) = image.deviations;
    if (image.values_imag.size() == 0) continue;
    if (values_imag.size() == 0) values_imag = (0 * canvas_->mask()).replicate(1, frames.cols());
    values_imag.col(j) = image.values_imag;
  }
  v1::Field& images = *response.mutable_images();
  *images.mutable_values() = write_columns(values);
  if (values_imag.size() > 0) *images.mutable_values_imag() = write_columns(values_imag);
  if (!request_.segment()) *images.mutable_error_estimate() = write_columns(deviations);
}

}  // namespace dtn::server
