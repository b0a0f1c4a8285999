#include "formats/shape_file.h"

#include <algorithm>
#include <array>
#include <span>

#include "formats/images/mask.h"
#include "formats/surface_file.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

constexpr std::array<std::string_view, 5> kKinds{"polygon", "circle", "ellipse", "spline",
                                                 "fourier"};
constexpr Index kMostMaskPixels = Index{1} << 27;

std::ptrdiff_t count_kinds(const JsonNode& node, std::span<const std::string_view> kinds) {
  return std::ranges::count_if(kinds,
                               [&](std::string_view kind) { return node.find(kind).has_value(); });
}

std::ptrdiff_t count_kinds(const JsonNode& node) {
  return count_kinds(node, kKinds) + count_kinds(node, kSurfaceKinds) + (node.find("mask") ? 1 : 0);
}

void require_one_kind(const JsonNode& node, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), kKinds.begin(), kKinds.end());
  keys.insert(keys.end(), kSurfaceKinds.begin(), kSurfaceKinds.end());
  keys.emplace_back("mask");
  node.allow_keys(keys);
  if (count_kinds(node) == 1) return;
  throw node.failure(
      "give exactly one of polygon, circle, ellipse, spline, fourier and mask; or for a solid, of "
      "sphere, ellipsoid and surface");
}

v1::Point point_message(const Eigen::RowVectorXd& coordinates) {
  v1::Point point;
  point.set_x(coordinates[0]);
  point.set_y(coordinates[1]);
  if (coordinates.size() == 3) point.set_z(coordinates[2]);
  return point;
}

v1::Shape inside(const v1::Curve& curve) {
  v1::Shape shape;
  *shape.mutable_outer() = curve;
  return shape;
}

v1::Curve read_circle(const JsonNode& node) {
  v1::Curve curve;
  node.allow_keys({"center", "radius"});
  *curve.mutable_circle()->mutable_center() = read_point(node.at("center"));
  curve.mutable_circle()->set_radius(node.at("radius").number());
  return curve;
}

v1::Curve read_ellipse(const JsonNode& node) {
  v1::Curve curve;
  node.allow_keys({"center", "semi_axes", "angle_degrees"});
  auto& ellipse = *curve.mutable_ellipse();
  *ellipse.mutable_center() = read_point(node.at("center"));
  const v1::Point axes = read_point(node.at("semi_axes"));
  ellipse.set_semi_axis_x(axes.x());
  ellipse.set_semi_axis_y(axes.y());
  if (const auto angle = node.find("angle_degrees")) ellipse.set_angle_degrees(angle->number());
  return curve;
}

v1::Curve read_fourier(const JsonNode& node) {
  v1::Curve curve;
  node.allow_keys({"x", "y"});
  auto& series = *curve.mutable_fourier();
  for (const auto& [axis, set] : {std::pair("x", &v1::Point::set_x), {"y", &v1::Point::set_y}}) {
    const std::optional<JsonNode> lists = node.find(axis);
    if (!lists) continue;
    lists->allow_keys({"cos", "sin"});
    for (const auto& [name, terms] :
         {std::pair("cos", series.mutable_cos()), {"sin", series.mutable_sin()}}) {
      const std::optional<JsonNode> list = lists->find(name);
      if (!list) continue;
      for (int k = 0; const JsonNode& item : list->items()) {
        if (k == terms->size()) terms->Add();
        (terms->at(k++).*set)(item.number());
      }
    }
  }
  return curve;
}

}  // namespace

v1::Point read_point(const JsonNode& node, int axes) {
  const std::vector<JsonNode> numbers = node.items();
  if (std::ssize(numbers) != axes)
    throw node.failure(axes == 2 ? "expected two numbers" : "expected three numbers, for a solid");
  return point_message(
      Eigen::RowVectorXd::NullaryExpr(axes, [&](Index axis) { return numbers[axis].number(); }));
}

v1::Curve ShapeReader::smoothed(const v1::Curve& curve) const {
  if (!smooth_ || (!curve.has_polygon() && !curve.has_spline())) return curve;
  v1::Curve result = curve;
  auto& spline = *result.mutable_spline();
  spline.set_traced(true);
  for (const auto& vertex : curve.polygon().vertices()) {
    if (vertex.bulge() != 0) throw Failure("a polygon with arcs cannot be smoothed");
    v1::Point& point = *spline.add_points();
    point.set_x(vertex.x());
    point.set_y(vertex.y());
  }
  return result;
}

std::vector<v1::Point> ShapeReader::points(const JsonNode& node, int axes) {
  const Table table = read_table(folder_, node);
  // Two points with their heights must not be taken for a row of x and a row of y.
  const Matrix rows = node.is_list() && table.numbers.cols() == 3
                          ? points_at(table, {0, 1, 2}, unit_, axes)
                          : points_in(table, unit_, axes);
  std::vector<v1::Point> found;
  for (const auto row : rows.rowwise()) found.push_back(point_message(row));
  return found;
}

v1::Curve ShapeReader::curve(const Table& vertices) {
  const Matrix rows = points_in(vertices, unit_);
  const std::optional<Index> column = vertices.find("bulge");
  const Matrix bulges = column ? vertices.with_gaps({*column}) : Matrix::Zero(rows.rows(), 1);
  v1::Curve result;
  for (Index i = 0; i < rows.rows(); ++i) {
    auto& vertex = *result.mutable_polygon()->add_vertices();
    vertex.set_x(rows(i, 0));
    vertex.set_y(rows(i, 1));
    vertex.set_bulge(std::isnan(bulges(i)) ? 0 : bulges(i));
  }
  return smoothed(result);
}

v1::Curve ShapeReader::polygon(const JsonNode& node) {
  if (node.is_text()) return curve(read_table(folder_, node.path()));
  v1::Curve result;
  auto& vertices = *result.mutable_polygon()->mutable_vertices();
  for (const JsonNode& item : node.items()) {
    const std::vector<JsonNode> numbers = item.items();
    if (numbers.size() != 2 && numbers.size() != 3)
      throw item.failure("a vertex is [x, y] or [x, y, bulge]");
    auto& vertex = *vertices.Add();
    vertex.set_x(numbers[0].number());
    vertex.set_y(numbers[1].number());
    if (numbers.size() == 3) vertex.set_bulge(numbers[2].number());
  }
  return smoothed(result);
}

v1::Curve ShapeReader::spline(const JsonNode& node) {
  v1::Curve result;
  for (const v1::Point& point : points(node)) *result.mutable_spline()->add_points() = point;
  return smoothed(result);
}

v1::Curve ShapeReader::curve(const JsonNode& node, std::vector<std::string_view> other_keys) {
  if (!node.is_object()) return polygon(node);
  require_one_kind(node, std::move(other_keys));
  if (const auto vertices = node.find("polygon")) return polygon(*vertices);
  if (const auto through = node.find("spline")) return spline(*through);
  if (const auto circle = node.find("circle")) return read_circle(*circle);
  if (const auto ellipse = node.find("ellipse")) return read_ellipse(*ellipse);
  if (const auto series = node.find("fourier")) return read_fourier(*series);
  throw node.failure("this must be a curve; for a cavity, give an inclusion the conductivity 0");
}

std::vector<v1::Curve> ShapeReader::curves(const JsonNode& node,
                                           const std::vector<std::string_view>& other_keys) {
  const std::optional<Tracing> mask = read_mask(folder_, node, other_keys);
  if (!mask) return {curve(node, other_keys)};
  std::vector<v1::Curve> found;
  pixels_ += mask->regions().numbers.size();
  for (const int piece : mask->pieces()) {
    const Patch patch(mask->regions(), piece);
    pixels_ += patch.marks.size();
    if (pixels_ > kMostMaskPixels) throw node.failure("the masks have too many pixels in all");
    const std::vector<Contour> contours = contours_of(patch);
    if (contours.size() > 1) {
      throw node.failure(fmt::format(
          R"(this mask has a hole above {}; fill it, or give what is in it a conductivity by "labels")",
          Tracing::place_of(contours[1].front().inside)));
    }
    found.push_back(mask->curve(contours.front()));
  }
  return found;
}

std::optional<v1::Surface> ShapeReader::surface(const JsonNode& node,
                                                std::vector<std::string_view> other_keys) {
  if (!node.is_object() || count_kinds(node, kSurfaceKinds) == 0) return std::nullopt;
  require_one_kind(node, std::move(other_keys));
  return read_surface(folder_, node, unit_);
}

v1::Shape ShapeReader::outline(const JsonNode& node) {
  if (const auto mask = read_mask(folder_, node)) return mask->shape(mask->body());
  v1::Shape result;
  if (std::optional<v1::Surface> closed = surface(node)) {
    *result.mutable_surface() = std::move(*closed);
  } else {
    *result.mutable_outer() = curve(node);
  }
  return result;
}

v1::Shape ShapeReader::shape(const JsonNode& root) {
  v1::Shape result = outline(root.at("outer"));
  if (result.has_surface() && (root.find("holes") || root.find("height")))
    throw root.failure(R"("holes" and "height" go with an outline, but "outer" is a surface)");
  if (const auto height = root.find("height")) result.set_height(height->number());
  if (const std::optional<JsonNode> holes = root.find("holes")) {
    for (const JsonNode& hole : holes->items()) {
      for (const v1::Curve& one : curves(hole)) *result.add_holes() = one;
    }
  }
  return result;
}

v1::Shape read_shape_file(const Folder& folder, const std::string& path, bool smooth) {
  if (is_surface_file(path)) {
    v1::Shape solid;
    *solid.mutable_surface()->mutable_mesh() = read_surface_file(folder, path, {});
    return solid;
  }
  ShapeReader reader(folder, smooth);
  const std::optional<JsonNode> root =
      extension_of(path) == "json" ? std::optional(JsonNode::read(folder, path)) : std::nullopt;
  if (!root || root->is_list()) {
    if (const auto mask = read_mask_file(folder, path)) return mask->shape(mask->body());
    const Table table = read_table(folder, path);
    const Matrix& rows = table.numbers;
    if (root && rows.rows() > 2 && rows.cols() == 3 && !rows.col(2).isZero(0))
      throw root->failure(
          R"(a third number could be z or a bulge; for arcs, write {"polygon": [...]})");
    return inside(reader.curve(table));
  }
  if (count_kinds(*root) > 0) return reader.outline(*root);
  if (root->find("electrodes") || root->find("inclusions")) {
    throw root->failure(
        "this is an EIT setup, and this command would ignore all but its outline; use `dtn eit` or "
        "`dtn matrix --basis trig`, or a file with only \"outer\", \"holes\" and \"height\"");
  }
  root->allow_keys({"outer", "holes", "height"});
  return reader.shape(*root);
}

}  // namespace dtn::formats
