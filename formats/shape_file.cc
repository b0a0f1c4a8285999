#include "formats/shape_file.h"

#include <algorithm>
#include <array>

#include "formats/table_file.h"

namespace dtn::formats {
namespace {

constexpr std::array<std::string_view, 5> kKinds{"polygon", "circle", "ellipse", "spline",
                                                 "fourier"};

std::ptrdiff_t count_kinds(const JsonNode& node) {
  return std::ranges::count_if(kKinds,
                               [&](std::string_view kind) { return node.find(kind).has_value(); });
}

v1::Shape outline(const v1::Curve& curve) {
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

v1::Point read_point(const JsonNode& node) {
  const std::vector<JsonNode> numbers = node.items();
  if (numbers.size() != 2) throw node.failure("expected two numbers");
  v1::Point point;
  point.set_x(numbers[0].number());
  point.set_y(numbers[1].number());
  return point;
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

std::vector<v1::Point> ShapeReader::points(const JsonNode& node) {
  const Table table = node.is_text() ? read_table(folder_, node.path()) : json_table(node);
  // Two points with their heights must not be taken for a row of x and a row of y.
  const Matrix rows = node.is_list() && table.numbers.cols() == 3
                          ? points_at(table, {0, 1, 2}, unit_)
                          : points_in(table, unit_);
  std::vector<v1::Point> found;
  for (const auto row : rows.rowwise()) {
    found.emplace_back().set_x(row[0]);
    found.back().set_y(row[1]);
  }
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
  other_keys.insert(other_keys.end(), kKinds.begin(), kKinds.end());
  node.allow_keys(other_keys);
  if (count_kinds(node) != 1)
    throw node.failure("give exactly one of polygon, circle, ellipse, spline and fourier");
  if (const auto vertices = node.find("polygon")) return polygon(*vertices);
  if (const auto through = node.find("spline")) return spline(*through);
  if (const auto circle = node.find("circle")) return read_circle(*circle);
  if (const auto ellipse = node.find("ellipse")) return read_ellipse(*ellipse);
  return read_fourier(node.at("fourier"));
}

v1::Shape ShapeReader::shape(const JsonNode& root) {
  v1::Shape result;
  *result.mutable_outer() = curve(root.at("outer"));
  if (const std::optional<JsonNode> holes = root.find("holes")) {
    for (const JsonNode& hole : holes->items()) *result.add_holes() = curve(hole);
  }
  return result;
}

v1::Shape read_shape_file(const Folder& folder, const std::string& path, bool smooth) {
  ShapeReader reader(folder, smooth);
  const std::optional<JsonNode> root =
      extension_of(path) == "json" ? std::optional(JsonNode::read(folder, path)) : std::nullopt;
  if (!root || root->is_list()) {
    const Table table = read_table(folder, path);
    const Matrix& rows = table.numbers;
    if (root && rows.rows() > 2 && rows.cols() == 3 && !rows.col(2).isZero(0))
      throw root->failure(
          R"(a third number could be z or a bulge; for arcs, write {"polygon": [...]})");
    return outline(reader.curve(table));
  }
  if (count_kinds(*root) > 0) return outline(reader.curve(*root));
  if (root->find("electrodes") || root->find("inclusions")) {
    throw root->failure(
        "this is an EIT setup, and this command would ignore all but its outline; use `dtn eit` or "
        "`dtn matrix --basis trig`, or a file with only \"outer\" and \"holes\"");
  }
  root->allow_keys({"outer", "holes"});
  return reader.shape(*root);
}

}  // namespace dtn::formats
