#include "formats/images/tracing.h"

#include <algorithm>

namespace dtn::formats {
namespace {

constexpr std::size_t kMostTracedPoints = 20'000;
constexpr double kStrayShare = 0.01;  // Of the body's area.
// How far a traced point may be from the true edge, in pixels.
constexpr double kHardEdgeError = 0.5;
constexpr double kSoftEdgeError = 0.15;

Eigen::Array2d read_pair(const JsonNode& node) {
  const std::vector<JsonNode> numbers = node.items();
  if (numbers.size() != 2) throw node.failure("expected two numbers, for x and y");
  return {numbers[0].number(), numbers[1].number()};
}

}  // namespace

Layout Layout::read(const JsonNode& node, std::vector<std::string_view> other_keys) {
  other_keys.insert(other_keys.end(), {"pixel_size", "origin", "min_pixels", "tolerance"});
  node.allow_keys(other_keys);
  Layout layout;
  if (const auto size = node.find("pixel_size")) {
    layout.pixel_size =
        size->is_list() ? read_pair(*size) : Eigen::Array2d::Constant(size->number());
    if (layout.pixel_size.minCoeff() <= 0) throw size->failure("a pixel's size must be positive");
  }
  if (const auto origin = node.find("origin")) layout.origin = read_pair(*origin);
  if (const auto least = node.find("min_pixels"))
    layout.least_area = static_cast<int>(std::ceil(std::clamp(least->number(), 0.0, 1e9)));
  if (const auto tolerance = node.find("tolerance")) {
    layout.tolerance = tolerance->number();
    if (layout.tolerance <= 0) throw tolerance->failure("the tolerance must be positive");
  }
  return layout;
}

Tracing::Tracing(std::string path, const Grid<int>& values, const Layout& layout,
                 const Grid<float>& coverage)
    : path_(std::move(path)),
      layout_(layout),
      regions_(with_margin(values, kOutside), layout.least_area, path_),
      coverage_(coverage.size() > 0 ? with_margin(coverage, 0.0F) : Grid<float>()) {}

std::vector<int> Tracing::pieces() const {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(regions_.list); ++number) {
    if (regions_.list[number].value != kOutside) numbers.push_back(number);
  }
  if (numbers.empty())
    throw Failure("{} is empty: it marks no region of {} pixels or more", path_,
                  layout_.least_area);
  std::ranges::sort(numbers, {}, [&](int k) { return std::pair(-regions_.list[k].area, k); });
  return numbers;
}

int Tracing::body() const {
  const std::vector<int> numbers = pieces();
  if (numbers.size() == 1) return numbers[0];
  const Region& largest = regions_.list[numbers[0]];
  const Region& second = regions_.list[numbers[1]];
  if (second.area < kStrayShare * largest.area) return numbers[0];
  throw Failure(
      "{} has {} separate pieces, and a body is one: {} pixels start at {}, and {} at {}. Join "
      "them "
      "by more than a corner, or drop the smaller with \"min_pixels\": {}",
      path_, numbers.size(), largest.area, place_of(largest.first), second.area,
      place_of(second.first), second.area + 1);
}

double Tracing::crossing(const Crack& crack) const {
  if (coverage_.size() == 0) return 0.5;
  const double inner = coverage_(crack.inside[0], crack.inside[1]);
  const double outer = coverage_(crack.outside[0], crack.outside[1]);
  // Away from the centres, where the points of two cracks would coincide.
  return inner > outer ? std::clamp((inner - 0.5) / (inner - outer), 0.02, 0.98) : 0.5;
}

v1::Curve Tracing::curve(const Contour& contour) const {
  const auto last_row = static_cast<double>(regions_.numbers.rows() - 1);
  const std::size_t stride = (contour.size() - 1) / kMostTracedPoints + 1;
  v1::Curve curve;
  v1::Curve::Spline& spline = *curve.mutable_spline();
  int soft = 0;
  for (std::size_t k = 0; k < contour.size(); k += stride) {
    const auto& [inside, outside] = contour[k];
    const double share = crossing(contour[k]);
    soft += share == 0.5 ? 0 : 1;
    const Eigen::Vector2d at = inside.cast<double>() + share * (outside - inside).cast<double>();
    const Eigen::Array2d pixels = Eigen::Array2d(at[1], last_row - at[0]) + (0.5 - kMargin);
    const Eigen::Array2d place = layout_.origin + layout_.pixel_size * pixels;
    v1::Point& point = *spline.add_points();
    point.set_x(place.x());
    point.set_y(place.y());
  }
  spline.set_traced(true);
  const double doubt = soft > 0.8 * spline.points_size() ? kSoftEdgeError : kHardEdgeError;
  spline.set_tolerance(layout_.pixel_size.maxCoeff() * layout_.tolerance.value_or(doubt));
  return curve;
}

v1::Shape Tracing::shape(int region) const {
  v1::Shape shape;
  for (const Contour& contour : contours_of(Patch(regions_, region)))
    *(shape.has_outer() ? shape.add_holes() : shape.mutable_outer()) = curve(contour);
  return shape;
}

std::string Tracing::place_of(const Pixel& pixel) {
  return fmt::format("row {}, column {}", pixel[0] - kMargin, pixel[1] - kMargin);
}

}  // namespace dtn::formats
