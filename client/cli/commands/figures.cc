#include "client/cli/commands/figures.h"

#include <fmt/format.h>

#include <map>

#include "client/cli/commands/datasets.h"
#include "client/cli/commands/solid_figures.h"

namespace dtn::cli {
namespace {

using client::from_message;
using client::Matrix;
using Eigen::Index;

constexpr std::array kLineColours{kBlue, kOrange, kGreen, Colour{0.6, 0.3, 0.65}};

// Loops run with the body on their left, so each number stands to the right of its electrode,
// unless the sources are there.
void add_electrodes(const v1::Sketch& sketch, Figure& figure) {
  const Matrix outline = from_message(sketch.loops(0));
  const Eigen::RowVector2d extent = outline.colwise().maxCoeff() - outline.colwise().minCoeff();
  for (const v1::Matrix& message : sketch.electrodes()) {
    const Matrix electrode = from_message(message);
    const Eigen::RowVector2d middle = electrode.row(electrode.rows() / 2);
    Eigen::RowVector2d tangent = electrode.row(electrode.rows() - 1) - electrode.row(0);
    if (tangent.isZero(0)) {
      Index nearest = 0;
      (outline.rowwise() - middle).rowwise().squaredNorm().minCoeff(&nearest);
      tangent = outline.row(std::min(nearest + 1, outline.rows() - 1)) -
                outline.row(std::max<Index>(nearest - 1, 0));
    }
    const Eigen::RowVector2d place =
        middle + (sketch.has_sources() ? -0.04 : 0.04) * extent.maxCoeff() *
                     Eigen::RowVector2d(tangent.y(), -tangent.x()).normalized();
    figure.notes.push_back({place.x(), place.y(), std::to_string(figure.notes.size() + 1)});
    // The first one stands out, so that left and right can be told.
    const std::size_t number = figure.notes.size();
    figure.series.push_back({.points = electrode,
                             .colour = number == 1 ? kGreen : kBlack,
                             .line_width = number == 1 ? 12.0 : 6.0,
                             .label = number == 1   ? "electrode 1"
                                      : number == 2 ? "electrodes"
                                                    : ""});
  }
}

Figure::Series curve_of(const std::vector<double>& losses, const std::string& label,
                        Colour colour) {
  Figure::Series series{
      .points = Matrix(losses.size(), 2), .colour = colour, .line_width = 2, .label = label};
  for (Index i = 0; i < series.points.rows(); ++i)
    series.points.row(i) << static_cast<double>(i + 1), std::log10(losses[i]);
  return series;
}

}  // namespace

v1::Sketch sketch_of_domain(Session& session, const std::string& operator_name) {
  v1::GetSketchRequest request;
  request.set_domain(session.domain());
  request.set_operator_name(operator_name);
  return session.client().call(request);
}

v1::Sketch sketch_of_setup(Session& session, const std::string& operator_name) {
  v1::GetSketchRequest request;
  request.set_setup(session.setup().name());
  request.set_operator_name(operator_name);
  return session.client().call(request);
}

void show_sketch(const std::function<v1::Sketch()>& sketch, Output& output) {
  output.draw = [sketch] { return sketch_figure(sketch()); };
  output.locate = [sketch] { return body_dataset(sketch()); };
}

Figure sketch_figure(const v1::Sketch& sketch) {
  if (sketch.has_surface()) return body_figure(sketch);
  Figure figure;
  for (const v1::Matrix& loop : sketch.loops())
    figure.series.push_back({.points = from_message(loop), .colour = kBlack});
  for (const v1::Matrix& loop : sketch.inclusions())
    figure.series.push_back({.points = from_message(loop), .colour = kGrey});
  add_electrodes(sketch, figure);
  if (sketch.has_nodes())
    figure.series.push_back({.points = from_message(sketch.nodes()),
                             .colour = kLineColours[0],
                             .line_width = 0,
                             .label = "nodes"});
  if (sketch.has_sources())
    figure.series.push_back({.points = from_message(sketch.sources()),
                             .colour = kLineColours[1],
                             .line_width = 0,
                             .label = "sources"});
  return figure;
}

Figure image_figure(const v1::Sketch& sketch, const Matrix& values, Index side,
                    const std::string& title) {
  Figure figure =
      sketch.has_surface() ? slices_figure(sketch, values, side) : sketch_figure(sketch);
  if (!sketch.has_surface()) {
    figure.bounds = figure.series.front().points;
    figure.image = Matrix::Map(values.data(), side, side);
  }
  figure.title = title;
  return figure;
}

Figure dot_figure(const v1::Sketch& sketch, const Matrix& points, const Matrix& values,
                  const std::string& title) {
  Figure figure =
      sketch.has_surface() ? cloud_figure(sketch, points, values) : sketch_figure(sketch);
  if (!sketch.has_surface())
    figure.series.push_back({.points = points, .line_width = 0, .values = values});
  figure.title = title;
  return figure;
}

Figure flux_figure(const Matrix& arc_lengths, const Matrix& flux) {
  std::map<int, std::map<double, double>> loops;
  for (Index i = 0; i < arc_lengths.rows(); ++i)
    loops[static_cast<int>(arc_lengths(i, 0))][arc_lengths(i, 1)] = flux(0, i);
  Figure figure{.title = "Flux along the boundary",
                .x_label = "arc length",
                .y_label = "outward flux",
                .equal_scales = false};
  for (const auto& [loop, values] : loops) {
    Figure::Series& series = figure.series.emplace_back(
        Matrix(values.size(), 2), kLineColours[loop % kLineColours.size()], 2);
    if (loops.size() > 1) series.label = loop == 0 ? "outline" : fmt::format("hole {}", loop);
    for (Index i = 0; const auto& [s, value] : values) series.points.row(i++) << s, value;
  }
  return figure;
}

Figure waveform_figure(const std::vector<double>& values, std::optional<double> rate,
                       const std::string& title) {
  const Index count = std::ssize(values);
  Matrix points(count, 2);
  points.col(0).setLinSpaced(0, static_cast<double>(count - 1));
  points.col(0) = rate ? Matrix(points.col(0) / *rate) : Matrix(points.col(0).array() + 1);
  points.col(1) = Eigen::VectorXd::Map(values.data(), count);
  return {.title = title,
          .x_label = rate ? "seconds" : "frame",
          .y_label = "",
          .equal_scales = false,
          .series = {{.points = points, .colour = kBlue}}};
}

Figure loss_figure(const v1::TrainingReport& report) {
  std::vector<double> training(report.losses().begin(), report.losses().end());
  std::vector<double> validation;
  for (const v1::Loss& loss : report.network().curve()) {
    training.push_back(loss.training());
    validation.push_back(loss.validation());
  }
  Figure figure{.title = "Loss",
                .x_label = validation.empty() ? "iteration" : "epoch",
                .y_label = "loss",
                .equal_scales = false,
                .logarithmic = true};
  if (!training.empty()) figure.series.push_back(curve_of(training, "training", kLineColours[0]));
  if (!validation.empty())
    figure.series.push_back(curve_of(validation, "validation", kLineColours[1]));
  return figure;
}

}  // namespace dtn::cli
