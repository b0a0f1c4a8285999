#include "client/cli/commands/image_series.h"

#include <fmt/format.h>

#include "client/cli/commands/answers.h"
#include "client/cli/commands/datasets.h"

namespace dtn::cli {
namespace {

using client::Matrix;
using Eigen::Index;
using Kind = ImageSeries::Kind;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// Classes are shown as -1, 0 and 1.
void for_each_image(const ImageSeries& series, const std::function<void(const Matrix&)>& take) {
  for (std::size_t block = 0; block < series.values->blocks(); ++block) {
    Matrix images = series.values->block(block).real;
    if (series.kind == Kind::kClasses) images = (images.array() == 1).select(-1, images / 2);
    for (const auto image : images.rowwise()) take(image);
  }
}

struct Overview {
  explicit Overview(const ImageSeries& series) {
    double largest = -1;
    for_each_image(series, [&](const Matrix& image) {
      const auto in_body = image.array().isFinite();
      const Matrix values = in_body.select(image, 0);
      if (values.squaredNorm() > largest) {
        largest = values.squaredNorm();
        strongest = image;
        strongest_number = std::ssize(means);
      }
      means.push_back(values.sum() / static_cast<double>(in_body.count()));
      extremes << std::min(extremes(0), in_body.select(image, kUnbounded).minCoeff()),
          std::max(extremes(1), in_body.select(image, -kUnbounded).maxCoeff());
    });
  }

  Matrix strongest;
  Index strongest_number = 0;
  std::vector<double> means;
  Eigen::RowVector2d extremes{kUnbounded, -kUnbounded};
};

Figure series_figure(Session& session, const ImageSeries& series, const Overview& overview) {
  const v1::Sketch sketch = sketch_of_setup(session);
  Figure figure = series.pixels > 0
                      ? image_figure(sketch, overview.strongest, series.pixels, series.title)
                      : dot_figure(sketch, series.points, overview.strongest, series.title);
  if (series.kind != Kind::kConductivity) figure.map = Figure::Map::kDiverging;
  if (series.kind == Kind::kClasses) figure.classes = {"resistive", "background", "conductive"};
  if (overview.means.size() > 1)
    figure.below = {waveform_figure(overview.means, series.rate, "The mean over the image")};
  return figure;
}

Figure still_of(Session& session, const ImageSeries& series) {
  const Overview overview(series);
  Figure figure = series_figure(session, series, overview);
  if (series.kind == Kind::kClasses && overview.strongest.isZero(0)) figure.title = "No objects";
  for (Figure& plot : figure.below) {
    figure.title += fmt::format(", frame {}", overview.strongest_number + 1);
    const Matrix mark = plot.series.front().points.row(overview.strongest_number);
    plot.series.push_back({.points = mark, .colour = kOrange});
  }
  figure.title += fmt::format(" (misfit {:.1f}%)", 100 * series.misfits[overview.strongest_number]);
  return figure;
}

Film film_of(Session& session, const std::shared_ptr<const ImageSeries>& series) {
  const Overview overview(*series);
  Film film{series_figure(session, *series, overview), series->values->rows(), series->rate,
            [series](const auto& show) {
              for_each_image(*series, [&](const Matrix& image) { show(image.data()); });
            }};
  film.figure.image.setConstant(NAN);
  for (Figure& slice : film.figure.panels) slice.image.setConstant(NAN);
  film.figure.extremes = overview.extremes;
  return film;
}

// The frames and their layers stand one under another, with any imaginary parts beside them.
std::vector<Output::Column> pixel_columns(const Rows& rows, int pixels) {
  std::vector<Output::Column> columns;
  for (const Matrix* part : {&rows.real, &rows.imag}) {
    if (part->size() == 0) continue;
    std::ranges::move(bare_columns(Matrix::Map(part->data(), part->size() / pixels, pixels)),
                      std::back_inserter(columns));
  }
  return columns;
}

std::vector<Output::Column> point_columns(const ImageSeries& series, std::size_t block) {
  const auto [real, imag] = series.values->block(block);
  std::vector<Output::Column> columns;
  const auto add = [&](const char* name, const Matrix& numbers) {
    if (numbers.size() > 0)
      columns.push_back(
          {.name = name, .cells = Eigen::VectorXd(numbers.reshaped<Eigen::RowMajor>())});
  };
  const auto first = static_cast<double>(series.values->first_row(block) + 1);
  if (series.values->rows() > 1) {
    add("frame",
        Eigen::VectorXd::LinSpaced(real.rows(), first, first + static_cast<double>(real.rows() - 1))
            .replicate(1, real.cols()));
  }
  std::ranges::move(axis_columns(series.points.replicate(real.rows(), 1)),
                    std::back_inserter(columns));
  add("value", real);
  add("value_imag", imag);
  if (series.kind != Kind::kClasses) add("error_estimate", series.estimates->block(block).real);
  return columns;
}

}  // namespace

Output show_images(Session& session, const std::shared_ptr<const ImageSeries>& series) {
  const Index count = series->values->block(0).real.cols();
  std::vector<Index> shape{count};
  if (series->pixels > 0)
    shape = grid_shape(series->pixels, count, session.setup_coordinates().axes);
  if (series->values->rows() > 1) shape.insert(shape.begin(), series->values->rows());
  Output output{.arrays = {{.name = "values", .shape = shape, .spool = series->values}}};
  if (series->kind != Kind::kClasses)
    output.arrays.push_back({.name = "error_estimate", .shape = shape, .spool = series->estimates});
  if (series->pixels == 0)
    output.arrays.push_back(
        {.name = "points", .shape = {count, series->points.cols()}, .numbers = series->points});
  output.columns_of_block = [series](std::size_t block) {
    return series->pixels > 0 ? pixel_columns(series->values->block(block), series->pixels)
                              : point_columns(*series, block);
  };
  output.locate = [&session, series, count] {
    Dataset dataset{.points = series->points, .fields = {"values", "error_estimate"}};
    if (series->pixels > 0) dataset.grid = image_grid(session, series->pixels, count);
    return dataset;
  };
  output.draw = [&session, series] { return still_of(session, *series); };
  if (series->pixels > 0) output.animate = [&session, series] { return film_of(session, series); };
  return output;
}

}  // namespace dtn::cli
