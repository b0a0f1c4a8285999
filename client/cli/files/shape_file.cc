#include "client/cli/files/shape_file.h"

#include "client/cli/files/file.h"
#include "client/cli/files/samples.h"
#include "dtn/operator.h"

namespace dtn::cli {
namespace {

void read_polygon(const JsonNode& node, v1::Curve& curve) {
  auto& polygon = *curve.mutable_polygon();
  if (node.is_text()) {
    curve = client::polygon(points_in(read_table(node.path()))).outer();
    return;
  }
  for (const JsonNode& item : node.items()) {
    const std::vector<JsonNode> numbers = item.items();
    if (numbers.size() != 2 && numbers.size() != 3)
      throw item.failure("a vertex is [x, y] or [x, y, bulge]");
    auto& vertex = *polygon.add_vertices();
    vertex.set_x(numbers[0].number());
    vertex.set_y(numbers[1].number());
    if (numbers.size() == 3) vertex.set_bulge(numbers[2].number());
  }
}

void read_circle(const JsonNode& node, v1::Curve& curve) {
  node.allow_keys({"center", "radius"});
  *curve.mutable_circle()->mutable_center() = read_point(node.at("center"));
  curve.mutable_circle()->set_radius(node.at("radius").number());
}

void read_ellipse(const JsonNode& node, v1::Curve& curve) {
  node.allow_keys({"center", "semi_axes", "angle_degrees"});
  auto& ellipse = *curve.mutable_ellipse();
  *ellipse.mutable_center() = read_point(node.at("center"));
  const v1::Point axes = read_point(node.at("semi_axes"));
  ellipse.set_semi_axis_x(axes.x());
  ellipse.set_semi_axis_y(axes.y());
  if (const auto angle = node.find("angle_degrees")) ellipse.set_angle_degrees(angle->number());
}

void read_spline(const JsonNode& node, v1::Curve& curve) {
  auto& spline = *curve.mutable_spline();
  for (const v1::Point& point : read_point_list(node)) *spline.add_points() = point;
}

void read_fourier(const JsonNode& node, v1::Curve& curve) {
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
}

v1::Curve smoothed(const v1::Curve& curve) {
  if (!curve.has_polygon() && !curve.has_spline()) return curve;
  v1::Curve result = curve;
  auto& spline = *result.mutable_spline();
  spline.set_traced(true);
  for (const auto& vertex : curve.polygon().vertices()) {
    if (vertex.bulge() != 0) throw Failure("--smooth cannot be used on a polygon with arcs");
    v1::Point& point = *spline.add_points();
    point.set_x(vertex.x());
    point.set_y(vertex.y());
  }
  return result;
}

v1::Shape shape_in(const Table& table, bool smooth) {
  v1::Shape shape = client::polygon(points_in(table));
  if (const std::optional<Index> column = table.find("bulge")) {
    const Matrix bulges = table.with_gaps({*column});
    for (Index i = 0;
         auto& vertex : *shape.mutable_outer()->mutable_polygon()->mutable_vertices()) {
      const double bulge = bulges(i++);
      vertex.set_bulge(std::isnan(bulge) ? 0 : bulge);
    }
  }
  if (smooth) *shape.mutable_outer() = smoothed(shape.outer());
  return shape;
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

std::vector<v1::Point> read_point_list(const JsonNode& node) {
  std::vector<v1::Point> points;
  if (!node.is_text()) {
    for (const JsonNode& item : node.items()) points.push_back(read_point(item));
    return points;
  }
  const Matrix rows = points_in(read_table(node.path()));
  for (const auto row : rows.rowwise()) {
    points.emplace_back().set_x(row[0]);
    points.back().set_y(row[1]);
  }
  return points;
}

v1::Curve read_curve(const JsonNode& node, bool smooth, std::vector<std::string_view> other_keys) {
  const std::array kinds{std::pair("polygon", &read_polygon), std::pair("circle", &read_circle),
                         std::pair("ellipse", &read_ellipse), std::pair("spline", &read_spline),
                         std::pair("fourier", &read_fourier)};
  for (const auto& kind : kinds) other_keys.emplace_back(kind.first);
  node.allow_keys(other_keys);
  v1::Curve curve;
  int found = 0;
  for (const auto& [name, read] : kinds) {
    if (const std::optional<JsonNode> description = node.find(name)) {
      read(*description, curve);
      ++found;
    }
  }
  if (found != 1)
    throw node.failure("give exactly one of polygon, circle, ellipse, spline and fourier");
  return smooth ? smoothed(curve) : curve;
}

v1::Shape read_shape(const JsonNode& root, bool smooth) {
  v1::Shape shape;
  *shape.mutable_outer() = read_curve(root.at("outer"), smooth);
  if (const std::optional<JsonNode> holes = root.find("holes")) {
    for (const JsonNode& hole : holes->items()) *shape.add_holes() = read_curve(hole, smooth);
  }
  return shape;
}

v1::Shape read_shape_file(const std::string& path, bool smooth) {
  if (extension_of(path) != "json") return shape_in(read_table(path), smooth);
  const JsonNode root = JsonNode::read(path);
  if (root.is_list()) return shape_in(read_table(path), smooth);
  if (root.find("electrodes") || root.find("inclusions")) {
    throw root.failure(
        "this is an EIT setup, and this command would ignore all but its outline; use `dtn eit` or "
        "`dtn matrix --basis trig`, or a file with only \"outer\" and \"holes\"");
  }
  root.allow_keys({"outer", "holes"});
  return read_shape(root, smooth);
}

}  // namespace dtn::cli
