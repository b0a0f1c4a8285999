#include "server/query/imager.h"

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/geometry/solid.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/conductivity.h"
#include "server/wire/images.h"
#include "server/wire/matrix.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

constexpr std::array kDefaultPixels{64, 32};  // In the plane and in space.
constexpr Index kMostElectrodes = 128;
constexpr Index kMostSegmentedFrames = 64;
constexpr double kSearchTolerance = 1e-2;
// A series may have an event that its sample misses.
constexpr double kMostForSeries = 0.1;

std::shared_ptr<const Canvas> canvas_of(const Call& call, const Experiment& experiment,
                                        const v1::ReconstructRequest& request) {
  const Body& body = experiment.body();
  if (request.has_points()) {
    if (request.pixels() != 0)
      throw ApiError(v1::REASON_BAD_REQUEST, "give pixels or points, but not both");
    const std::vector<Position> points =
        read_positions(request.points(), body.dimension(), "points", kMaxPixels * kMaxPixels);
    return std::make_shared<Canvas>(body, locate_inside(body, points));
  }
  const Pixels pixels = read_pixels(
      body, request.pixels() == 0 ? kDefaultPixels.at(body.dimension() - 2) : request.pixels());
  return call.cached(Key<Canvas>(experiment.spec().domain_id, pixels.side),
                     [&] { return std::make_shared<Canvas>(body, pixels); });
}

}  // namespace

Imager::Imager(const Call& call, const v1::ReconstructRequest& request,
               std::function<void(int, double)> progress)
    : call_(call),
      request_(request),
      progress_(std::move(progress)),
      algorithm_(algorithm_of(request)),
      own_medium_(
          algorithm_.own_medium != nullptr
              ? algorithm_.own_medium(*load_setup(call, request.experiment().setup())->spec->body)
              : v1::Medium()),
      experiment_(call, request.experiment(), request.start_training(), own_medium_),
      canvas_(canvas_of(call, experiment_, request)),
      reference_(call, experiment_, request.reference(), read_series()) {
  fitted_ = call.cached(Key<Fitted>(reference_.key()), [&] {
    const Background background = reference_.fit(
        algorithm_.own_medium != nullptr ? std::nullopt : experiment_.materials().conductivity,
        algorithm_.fits_contacts);
    require_within(std::ssize(background.measured.kept),
                   most_imaged_readings(experiment_.body().dimension()), "measurements to image");
    return std::make_shared<Fitted>(background, reference_.write(background),
                                    experiment_.spec().options, experiment_.operators());
  });
  experiment_.resume(fitted_->options);
  heading_.set_operator_name(fitted_->message.operator_name());
  *heading_.mutable_background() = fitted_->message;
  reference_.name_bad_electrodes(*heading_.mutable_background());
  if (request.has_regularisation()) regularisation_ = request.regularisation();
  if (algorithm_.describe != nullptr)
    regularisation_ =
        algorithm_.describe(reconstruction_for(reference_.frame()), request, heading_);
}

// It also checks what must be checked before anything is trained.
ComplexMatrix Imager::read_series() const {
  require_within(experiment_.protocol().drives.rows(), kMostElectrodes, "electrodes to image with");
  if (request_.segment()) as_plane(experiment_.body(), "segmenting");
  if (request_.segment() && !experiment_.is_homogeneous()) {
    throw ApiError(
        v1::REASON_BAD_OPTIONS,
        "segmenting needs a homogeneous reference, and this one has inclusions or varies");
  }
  ComplexMatrix series;
  if (request_.has_series() || request_.has_frames())
    series = read_frames(request_.has_series() ? request_.series() : request_.frames(), experiment_,
                         "a frame");
  const bool referred = request_.reference().has_frames();
  if (referred && algorithm_.references == Algorithm::References::kRefused)
    throw ApiError(v1::REASON_BAD_OPTIONS, "an absolute image takes no reference");
  if (!referred && series.cols() == 0)
    throw ApiError(v1::REASON_BAD_REQUEST, "give a reference, frames or a series");
  if (!referred && series.cols() == 1 && algorithm_.references == Algorithm::References::kNeeded) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "a single frame needs a reference, or the absolute or the D-bar algorithm");
  }
  return series;
}

const Reconstruction& Imager::reconstruction_for(const ComplexVector& frame) {
  const std::shared_ptr<const Background> background(fitted_, &fitted_->background);
  const std::vector<Index> shared = shared_readings(*background, frame);
  if (last_ && shared == last_->reconstruction->baseline().shared) return *last_->reconstruction;
  if (shared.size() < 2) {
    throw ApiError(v1::REASON_BAD_DATA, "frame {} shares only {} values with the reference",
                   frames_done_ + 1, shared.size());
  }
  last_ = call_.cached(Key<Prepared>(reference_.key(), options_key(request_), shared), [&] {
    return std::make_shared<Prepared>(
        algorithm_.make({call_, request_, experiment_.key(), Baseline(background, shared)}),
        fitted_->operators);
  });
  return *last_->reconstruction;
}

Imager::Readings Imager::readings_of(const ComplexVector& frame) {
  const Reconstruction& reconstruction = reconstruction_for(frame);
  return {reconstruction, reconstruction.baseline().normalised(frame)};
}

std::optional<double> Imager::regularisation_for(const SeriesSample& series) {
  if (request_.segment()) return std::nullopt;
  std::optional<double> least;
  for (const ComplexVector& frame : series.strong(reference_.frame())) {
    const Readings sound = readings_of(reference_.without(reference_.bad_in(frame), frame));
    least = std::min(least.value_or(kMostForSeries), image_of(sound, std::nullopt).regularisation);
  }
  return least;
}

Imager::Readings Imager::checked(const ComplexVector& frame, bool stands_out, int number,
                                 v1::ReconstructResponse& response) {
  Readings all = readings_of(frame);
  const bool implausible = all.reconstruction.is_implausible(all.values);
  if (!implausible && !stands_out) return all;
  const std::vector<BadElectrode> bad = reference_.bad_in(frame);
  for (const BadElectrode& one : bad)
    (*response.add_bad_electrodes() = reference_.write(one)).set_frame(number);
  const ComplexVector rest = reference_.without(bad, frame);
  if (implausible) {
    fitted_->background.require_same_order(experiment_.grounded(), rest,
                                           fmt::format("frame {}", frames_done_ + 1));
  }
  return readings_of(rest);
}

Image Imager::image_of(const Readings& readings, std::optional<double> regularisation) {
  const auto search = [this](const Medium& medium) {
    return experiment_.model().solve(medium, experiment_.tolerance().value_or(kSearchTolerance));
  };
  const auto settle = [this](const Medium& medium) {
    std::shared_ptr<const ForwardSolution> solved;
    experiment_.answer({[&](double aim) { return solved = experiment_.model().solve(medium, aim); },
                        [](const ForwardSolution& solution) { return solution.error(); }});
    return solved;
  };
  return readings.reconstruction.image(readings.values,
                                       {*canvas_, regularisation, search, settle, progress_});
}

Image Imager::objects_in(const Readings& readings, int number, v1::ReconstructResponse& response) {
  const auto& linear = dynamic_cast<const LinearImager&>(readings.reconstruction);
  const Segmentation found = segment(experiment_.model(), linear, readings.values);
  for (const Blob& blob : found.blobs) {
    auto& object = *response.add_objects();
    object.set_frame(number);
    *object.mutable_inclusion()->mutable_curve() =
        write_curve(blob.curve(as_plane(experiment_.body())));
    *object.mutable_inclusion()->mutable_conductivity() =
        write_complex(blob.conductivity(fitted_->background.conductivity));
  }
  return {.values = found.classes(*canvas_), .misfit = found.misfit};
}

void Imager::add_images(const v1::Frames& message, v1::ReconstructResponse& response) {
  const ComplexMatrix frames = read_frames(message, experiment_, "a frame");
  require_within(frames.cols() * canvas_->mask().size(), kMaxAnswerValues, "values to return");
  if (request_.segment()) require_within(frames.cols(), kMostSegmentedFrames, "frames to segment");
  std::optional<SeriesSample> own;
  if (!request_.has_series()) own.emplace(frames);
  const SeriesSample& series = own ? *own : reference_.series();
  const std::optional<double> regularisation =
      regularisation_ ? regularisation_ : regularisation_for(series);
  if (!own) regularisation_ = regularisation;

  const Complex fitted = fitted_->background.conductivity;
  Complex scale = algorithm_.own_medium != nullptr
                      ? fitted
                      : experiment_.materials().conductivity.value_or(fitted);
  if (algorithm_.real_only) scale = scale.real();
  ImageWriter writer(*canvas_, frames.cols(),
                     algorithm_.fits_contacts ? experiment_.protocol().drives.rows() : 0, response);
  for (int j = 0; j < frames.cols(); ++j, ++frames_done_) {
    checkpoint();
    if (series.is_lost(frames.col(j))) {
      writer.add_lost(!request_.segment());
      continue;
    }
    const Readings readings = checked(frames.col(j), series.stands_out(frames.col(j)), j, response);
    if (request_.segment()) {
      writer.add_classes(objects_in(readings, j, response));
    } else {
      writer.add(image_of(readings, regularisation), request_.relative() ? 1 : scale,
                 experiment_.units().length / fitted);
    }
  }
}

}  // namespace dtn::server
