// `eit fit` and `eit image`.

#include <absl/cleanup/cleanup.h>

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/image_report.h"
#include "client/cli/commands/image_series.h"
#include "client/cli/experiment.h"
#include "client/cli/failure.h"
#include "client/cli/measured.h"
#include "client/cli/progress_bar.h"

namespace dtn::cli {
namespace {

using ImageRequest = v1::ReconstructRequest;
using Take = std::function<void(const v1::ReconstructResponse&)>;

constexpr int kDefaultPixels = 64;
constexpr int kDefaultVoxels = 32;
constexpr double kValuesInReply = 1 << 16;
constexpr Eigen::Index kMostFramesInRequest = 256;
constexpr Eigen::Index kSegmentedAtOnce = 4;

bool is_linear(const ImageRequest& request) {
  return request.algorithm() != ImageRequest::ALGORITHM_ABSOLUTE &&
         request.algorithm() != ImageRequest::ALGORITHM_DBAR;
}

bool has_scale(const ImageRequest& request, const v1::Setup& setup) {
  const auto sets_it = [](const v1::Medium& medium) {
    return medium.has_conductivity() || medium.has_conductivity_map();
  };
  return !request.reference().uncalibrated() || request.relative() || request.segment() ||
         (is_linear(request) &&
          (sets_it(setup.medium()) || sets_it(request.experiment().medium())));
}

std::shared_ptr<ImageSeries> empty_series(const ImageRequest& request, bool scaled,
                                          std::optional<double> rate) {
  auto series = std::make_shared<ImageSeries>(ImageSeries{
      .pixels = request.pixels(), .points = client::from_message(request.points()), .rate = rate});
  const bool is_change = request.reference().has_frames();
  series->kind = is_change ? ImageSeries::Kind::kChange : ImageSeries::Kind::kConductivity;
  series->title = fmt::format("{}, {}", is_change ? "Change in conductivity" : "Conductivity",
                              request.relative() ? "relative"
                              : scaled           ? "S/m"
                                                 : "arbitrary units");
  if (request.segment()) {
    series->kind = ImageSeries::Kind::kClasses;
    series->title = "Objects";
  }
  return series;
}

void ask_for_images(const client::Client& client, ImageRequest request, int axes,
                    const Series& data, const Take& take) {
  using Eigen::Index;
  // A solid has about as many layers as rows.
  const double size = std::max<double>(std::pow(request.pixels(), axes), request.points().rows());
  const auto fitting = static_cast<Index>(kValuesInReply / size);
  Index step = is_linear(request) ? std::clamp<Index>(fitting, 1, kMostFramesInRequest) : 1;
  if (request.segment()) step = kSegmentedAtOnce;
  if (data.count > step || request.report_progress()) *request.mutable_series() = data.sample();
  // Only a plain call is repeated, and can wait for the finer operators that objects may need.
  if (request.segment() || !request.has_series()) {
    for (Index first = 0; first < data.count; first += step) {
      *request.mutable_frames() = data.frames(first, step);
      take(client.call(request));
    }
    return;
  }
  Index first = 0;
  const auto next = [&](v1::Frames& frames) {
    if (first >= data.count) return false;
    frames = data.frames(std::exchange(first, first + step), step);
    return true;
  };
  client.stream(std::move(request), next, take);
}

}  // namespace

Output eit_fit(Session& session, const Arguments& arguments) {
  v1::FitBackgroundRequest request;
  *request.mutable_experiment() = read_experiment(session, arguments);
  *request.mutable_reference() = read_measured(session, arguments, request.experiment()).reference;
  const v1::FitBackgroundResponse fit = session.client().call(request);
  Output output{.facts = background_facts(fit).dump(), .remarks = remarks_on(fit.bad_electrodes())};
  const auto add = [&](const std::string& name, double number) {
    output.columns.push_back({.name = name, .cells = Eigen::VectorXd::Constant(1, number)});
    output.arrays.push_back({.name = name, .numbers = client::Matrix::Constant(1, 1, number)});
  };
  add("conductivity", fit.conductivity().re());
  if (fit.conductivity().im() != 0) add("conductivity_imag", fit.conductivity().im());
  add("conductivity_error_estimate", fit.conductivity_error_estimate());
  add("contact_impedance", fit.contact_impedance().re());
  add("misfit", fit.misfit());
  return output;
}

Output eit_image(Session& session, const Arguments& arguments) {
  ImageRequest request = arguments.imaging;
  *request.mutable_experiment() = read_experiment(session, arguments);
  const auto [reference, data] = read_measured(session, arguments, request.experiment());
  *request.mutable_reference() = reference;
  if (is_linear(request) && !reference.has_frames() && data.count > 1)
    *request.mutable_reference()->mutable_frames() = data.mean(0, data.count);
  const Coordinates coordinates = session.setup_coordinates();
  if (!arguments.at.empty()) {
    *request.mutable_points() = target_points(arguments, coordinates);
  } else {
    request.set_pixels(
        arguments.pixels.value_or(coordinates.axes == 2 ? kDefaultPixels : kDefaultVoxels));
    if (request.pixels() < 1)
      throw Failure("--pixels is {}; it must be at least 1", request.pixels());
  }
  request.set_report_progress(request.algorithm() == ImageRequest::ALGORITHM_ABSOLUTE);

  const bool scaled = has_scale(request, session.setup());
  const std::shared_ptr<ImageSeries> series = empty_series(request, scaled, data.rate);
  const auto contacts = std::make_shared<Spool>();
  v1::ReconstructResponse all;
  const absl::Cleanup clear = clear_progress;
  const Take take = [&](const v1::ReconstructResponse& response) {
    if (!response.has_progress()) {
      series->values->append(response.images().values(), response.images().values_imag());
      series->estimates->append(response.images().error_estimate());
      if (response.has_contact_impedances())
        contacts->append(response.contact_impedances().values(),
                         response.contact_impedances().values_imag());
      append_report(response, all);
    }
    show_imaging(all.misfits_size(), data.count, response);
  };
  ask_for_images(session.client(), request, coordinates.axes, data, take);
  series->misfits.assign(all.misfits().begin(), all.misfits().end());

  Output output = show_images(session, series);
  output.facts = image_facts(all, data.rate).dump();
  output.remarks = image_remarks(request, all);
  if (!scaled)
    output.remarks +=
        "The instrument's gain is unknown, and so is the scale in S/m; use --relative.\n";
  if (contacts->rows() > 0) {
    output.arrays.push_back({.name = "contact_impedances",
                             .shape = {session.setup().electrodes_size()},
                             .spool = contacts});
    if (data.count > 1)
      output.arrays.back().shape.insert(output.arrays.back().shape.begin(), data.count);
  }
  return output;
}

}  // namespace dtn::cli
