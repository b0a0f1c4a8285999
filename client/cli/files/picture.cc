#include "client/cli/files/picture.h"

#include <cairo.h>

#include <algorithm>
#include <memory>
#include <numbers>

#include "client/cli/failure.h"

namespace dtn::cli {
namespace {

using Eigen::Index;

constexpr int kWidth = 900;
constexpr int kHeight = 720;
constexpr double kLeft = 95;
constexpr double kTop = 50;
constexpr double kSide = 600;
constexpr double kBelowHeight = 135;
constexpr double kPanelTitle = 22;
constexpr Colour kInk{0.12, 0.12, 0.12};

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(const client::Matrix& values) {
    for (const double value : values.reshaped()) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  bool empty() const { return low > high; }
  double span() const { return high - low; }
  double share(double value) const { return (value - low) / span(); }
  // Never of zero length, so that a constant has a scale too.
  Range with_span(double wanted) const {
    const double middle = empty() ? 0 : (low + high) / 2;
    const double half =
        wanted > 1e-12 * std::abs(middle) ? wanted / 2 : (middle == 0 ? 1 : std::abs(middle) / 10);
    return {middle - half, middle + half};
  }

  // At multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks(double least_step = 0, int most = 7) const {
    const double power = std::pow(10, std::floor(std::log10(span() / most)));
    const double rough = span() / most / power;
    const double step = std::max(least_step, power * (rough > 5 ? 10 : rough > 2 ? 5 : 2));
    const double first = std::ceil(low / step);
    std::vector<double> marks;
    for (int k = 0; (first + k) * step <= high && k < 20; ++k)
      marks.push_back((first + k) * step + 0.0);
    return marks;
  }
};

using Surface = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;
using Pen = std::unique_ptr<cairo_t, void (*)(cairo_t*)>;

class Painter {
 public:
  Painter(cairo_t* pen, const Figure& figure, double top, double height)
      : pen_(pen), figure_(figure), top_(top), height_(height) {
    const auto reach = [this](const client::Matrix& points) {
      if (points.size() == 0) return;
      x_.include(points.col(0));
      y_.include(points.col(1));
    };
    for (const Figure::Series& series : figure.series) {
      reach(series.points);
      values_.include(series.values);
    }
    for (const Figure::Facet& facet : figure.facets) reach(facet.corners);
    reach(figure.bounds);
    for (const Figure::Note& note : figure.notes) {
      if (!figure.has_axes) reach(client::Matrix{{note.x, note.y}});
    }
    values_.include(figure.image);
    values_.include(figure.extremes);
    coloured_ = !values_.empty();
    const double largest = figure.classes.empty() ? std::max(-values_.low, values_.high) : 1.5;
    values_ = figure.map == Figure::Map::kDiverging ? Range{0, 0}.with_span(2 * largest)
                                                    : values_.with_span(values_.span());
    const double side = (figure.has_axes ? 1.16 : 1) * std::max(x_.span(), y_.span());
    x_ = x_.with_span(figure.equal_scales ? side : 1.04 * x_.span());
    y_ = y_.with_span(figure.equal_scales ? side : 1.08 * y_.span());
    width_ = figure.equal_scales || height != kSide ? kSide : kWidth - kLeft - 40;
  }

  // For one of the whole's panels, which fill its square row by row.
  Painter(const Painter& whole, std::size_t number)
      : Painter(whole.pen_, whole.figure_.panels[number], 0, kSide) {
    const std::size_t count = whole.figure_.panels.size();
    const auto columns = static_cast<std::size_t>(std::ceil(std::sqrt(count)));
    const std::size_t row = number / columns;
    const double pitch = kSide / static_cast<double>(columns);
    width_ = height_ = pitch - kPanelTitle;
    left_ = kLeft + pitch * static_cast<double>(number % columns);
    top_ = kTop + pitch * static_cast<double>(row) + kPanelTitle;
    // There must be room for the electrodes' numbers.
    const double side = 1.26 * (figure_.bounds.row(1) - figure_.bounds.row(0)).maxCoeff();
    x_ = Range{figure_.bounds(0, 0), figure_.bounds(1, 0)}.with_span(side);
    y_ = Range{figure_.bounds(0, 1), figure_.bounds(1, 1)}.with_span(side);
    values_ = whole.values_;
    whole_ = &whole.figure_;
    numbers_x_ = number + columns >= count;
    numbers_y_ = number % columns == 0;
  }

  // Returns where it has put images.
  std::vector<Raster::Image> paint() const {
    std::vector<Raster::Image> images;
    images.reserve(figure_.panels.size());
    for (std::size_t k = 0; k < figure_.panels.size(); ++k)
      images.push_back(Painter(*this, k).paint().front());
    cairo_select_font_face(pen_, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen_, is_panel() ? 10 : 15);
    cairo_set_line_join(pen_, CAIRO_LINE_JOIN_ROUND);
    if (figure_.image.size() > 0) {
      image();
      images.push_back({image_area(), figure_.image.rows(), figure_.layer});
    }
    if (!figure_.facets.empty()) facets();
    for (const Figure::Series& one : figure_.series) series(one);
    for (const auto& [x, y, words, colour] : figure_.notes)
      text(words, across(x), down(y), 0.5, colour);
    if (is_panel()) cairo_set_font_size(pen_, 13);
    if (figure_.has_axes && figure_.panels.empty()) axes();
    text(figure_.title, left_ + width_ / 2, top_ - (is_panel() ? 10 : 22), 0.5);
    if (is_panel()) return images;
    if (figure_.has_axes) labels();
    legend();
    if (coloured_) colour_bar();
    return images;
  }

  const Range& colour_scale() const { return values_; }

  Raster::Area series_area() const {
    const auto x = figure_.series.front().points.col(0);
    return {across(x.minCoeff()), top_, across(x.maxCoeff()) - across(x.minCoeff()), height_};
  }

 private:
  bool is_panel() const { return whole_ != &figure_; }

  Raster::Area image_area() const {
    const Eigen::RowVector2d low = figure_.bounds.colwise().minCoeff();
    const Eigen::RowVector2d high = figure_.bounds.colwise().maxCoeff();
    const double half = (high - low).maxCoeff() / 2;
    const double side = 2 * half * height_ / y_.span();
    return {across((low.x() + high.x()) / 2 - half), down((low.y() + high.y()) / 2 + half), side,
            side};
  }

  double across(double x) const { return left_ + width_ * x_.share(x); }
  double down(double y) const { return top_ + height_ * (1 - y_.share(y)); }
  void choose(Colour colour) const {
    cairo_set_source_rgb(pen_, colour.red, colour.green, colour.blue);
  }

  Colour colour_of(double value) const {
    const double share =
        std::clamp(values_.share(whole_->classes.empty() ? value : std::round(value)), 0.0, 1.0);
    return whole_->colour_at(share);
  }

  // Without antialiasing, which would leave seams between neighbours.
  void block(double x, double y, double width, double height, Colour colour) const {
    choose(colour);
    cairo_rectangle(pen_, std::round(x), std::round(y), std::round(x + width) - std::round(x),
                    std::round(y + height) - std::round(y));
    cairo_fill(pen_);
  }

  // `anchor` is the share of the text that lies left of x.
  void text(const std::string& words, double x, double y, double anchor,
            Colour colour = kInk) const {
    cairo_text_extents_t extents;
    cairo_text_extents(pen_, words.c_str(), &extents);
    choose(colour);
    cairo_move_to(pen_, x - anchor * extents.x_advance, y + (is_panel() ? 4 : 5));
    cairo_show_text(pen_, words.c_str());
    cairo_new_path(pen_);
  }

  void image() const {
    const auto [left, top, width, height] = image_area();
    const double pitch = width / static_cast<double>(figure_.image.rows());
    for (Index i = 0; i < figure_.image.rows(); ++i) {
      for (Index j = 0; j < figure_.image.cols(); ++j) {
        const double value = figure_.image(i, j);
        if (std::isfinite(value))
          block(left + pitch * static_cast<double>(j), top + pitch * static_cast<double>(i), pitch,
                pitch, colour_of(value));
      }
    }
  }

  // Antialiasing would leave seams here too, so they are drawn larger without it, and shrunk.
  void facets() const {
    constexpr int kZoom = 3;
    const Surface large(
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, kZoom * kWidth, kZoom * kHeight),
        cairo_surface_destroy);
    cairo_surface_set_device_scale(large.get(), kZoom, kZoom);
    const Pen pen(cairo_create(large.get()), cairo_destroy);
    cairo_set_antialias(pen.get(), CAIRO_ANTIALIAS_NONE);
    for (const auto& [corners, colour, opacity] : figure_.facets) {
      for (const auto corner : corners.rowwise())
        cairo_line_to(pen.get(), across(corner.x()), down(corner.y()));
      cairo_set_source_rgba(pen.get(), colour.red, colour.green, colour.blue, opacity);
      cairo_fill(pen.get());
    }
    cairo_set_source_surface(pen_, large.get(), 0, 0);
    cairo_paint(pen_);
  }

  void series(const Figure::Series& one) const {
    if (one.points.size() == 0) return;
    choose(one.colour);
    const bool dots = one.line_width == 0 || one.points.rows() == 1 ||
                      (one.points.rowwise() - one.points.row(0)).isZero(0);
    for (Index i = 0; i < one.points.rows(); ++i) {
      if (!one.points.row(i).allFinite()) {
        cairo_new_sub_path(pen_);
      } else if (!dots) {
        cairo_line_to(pen_, across(one.points(i, 0)), down(one.points(i, 1)));
      } else if (one.values.size() == 0 || std::isfinite(one.values(i))) {
        if (one.values.size() > 0) choose(colour_of(one.values(i)));
        cairo_arc(pen_, across(one.points(i, 0)), down(one.points(i, 1)),
                  one.dot_radius.value_or(one.values.size() > 0 || one.line_width > 0 ? 5 : 2), 0,
                  2 * std::numbers::pi);
        cairo_fill(pen_);
      }
    }
    cairo_set_line_width(pen_, one.line_width);
    cairo_stroke(pen_);
  }

  void frame(double x, double width) const {
    choose(kInk);
    cairo_set_line_width(pen_, 1);
    cairo_rectangle(pen_, x - 0.5, top_ - 0.5, width + 1, height_ + 1);
    cairo_stroke(pen_);
  }

  void axes() const {
    frame(left_, width_);
    for (const double x : x_.ticks(0, is_panel() ? 4 : 7)) {
      if (!numbers_x_) break;
      block(across(x), top_ + height_, 1, 6, kInk);
      text(fmt::format("{:.8g}", x), across(x), top_ + height_ + 18, 0.5);
    }
    for (const double y :
         y_.ticks(figure_.logarithmic && y_.span() > 1.5 ? 1 : 0, height_ < kSide ? 4 : 7)) {
      if (!numbers_y_) break;
      block(left_ - 6, down(y), 6, 1, kInk);
      text(figure_.logarithmic ? fmt::format("{:.2g}", std::pow(10, y)) : fmt::format("{:.8g}", y),
           left_ - 10, down(y), 1);
    }
  }

  void labels() const {
    text(figure_.x_label, kLeft + width_ / 2, top_ + height_ + 45, 0.5);
    cairo_save(pen_);
    cairo_rotate(pen_, -std::numbers::pi / 2);
    text(figure_.y_label, -top_ - height_ / 2, 18, 0.5);
    cairo_restore(pen_);
  }

  void legend() const {
    const double x = figure_.equal_scales ? kLeft + kSide + 20 : kLeft + width_ - 150;
    double y = top_ + 20;
    for (const Figure::Series& one : figure_.series) {
      if (one.label.empty() || coloured_) continue;
      block(x, y - 3, one.line_width == 0 ? 6 : 18, one.line_width == 0 ? 6 : 4, one.colour);
      text(one.label, x + 26, y, 0);
      y += 24;
    }
  }

  void colour_bar() const {
    const double x = kLeft + kSide + 30;
    for (int k = 0; k < static_cast<int>(height_); ++k)
      block(x, top_ + k, 24, std::min(3.0, height_ - k),
            colour_of(std::lerp(values_.high, values_.low, (k + 0.5) / height_)));
    frame(x, 24);
    for (const double value :
         figure_.classes.empty() ? values_.ticks() : std::vector<double>{-1, 0, 1}) {
      const double y = top_ + height_ * (1 - values_.share(value));
      block(x + 24, y, 6, 1, kInk);
      text(figure_.classes.empty() ? fmt::format("{:.6g}", value)
                                   : figure_.classes[static_cast<std::size_t>(value + 1)],
           x + 34, y, 0);
    }
  }

  cairo_t* pen_;
  const Figure& figure_;
  const Figure* whole_ = &figure_;
  double left_ = kLeft;
  double top_;
  double height_;
  Range x_;
  Range y_;
  Range values_;
  bool coloured_ = false;
  double width_ = 0;
  bool numbers_x_ = true;
  bool numbers_y_ = true;
};

void require_drawn(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS)
    throw Failure("cannot draw the picture: {}", cairo_status_to_string(status));
}

// It draws into the raster's dots.
Surface surface_on(Raster& raster) {
  return {cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(raster.dots.data()),
                                              CAIRO_FORMAT_RGB24, raster.width, raster.height,
                                              4 * raster.width),
          cairo_surface_destroy};
}

}  // namespace

Raster rasterise(const Figure& figure, double scale) {
  const double height = kHeight + (figure.below.empty() ? 0 : kBelowHeight + 85);
  Raster raster{.width = static_cast<int>(scale * kWidth),
                .height = static_cast<int>(scale * height)};
  raster.dots.assign(Index{raster.width} * raster.height, 0xFFFFFF);
  const Surface surface = surface_on(raster);
  const Pen pen(cairo_create(surface.get()), cairo_destroy);
  cairo_scale(pen.get(), scale, scale);
  const auto scaled = [scale](const Raster::Area& area) -> Raster::Area {
    return {scale * area.left, scale * area.top, scale * area.width, scale * area.height};
  };
  const Painter painter(pen.get(), figure, kTop, kSide);
  raster.images = painter.paint();
  for (Raster::Image& image : raster.images) image.area = scaled(image.area);
  raster.low = painter.colour_scale().low;
  raster.high = painter.colour_scale().high;
  for (const Figure& plot : figure.below) {
    const Painter lower(pen.get(), plot, kHeight + 20, kBelowHeight);
    lower.paint();
    raster.below = scaled(lower.series_area());
  }
  require_drawn(cairo_status(pen.get()));
  cairo_surface_flush(surface.get());
  return raster;
}

std::string as_png(const Figure& figure) {
  Raster raster = rasterise(figure, 1);
  std::string bytes;
  const auto append = [](void* sink, const unsigned char* data, unsigned int size) {
    static_cast<std::string*>(sink)->append(reinterpret_cast<const char*>(data), size);
    return CAIRO_STATUS_SUCCESS;
  };
  require_drawn(cairo_surface_write_to_png_stream(surface_on(raster).get(), append, &bytes));
  return bytes;
}

}  // namespace dtn::cli
