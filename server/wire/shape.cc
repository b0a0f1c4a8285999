#include "server/wire/shape.h"

#include "core/geometry/canonical.h"
#include "core/geometry/fitting.h"
#include "server/api_error.h"
#include "server/wire/names.h"
#include "server/wire/solid.h"

namespace dtn::server {
namespace {

using PointList = google::protobuf::RepeatedPtrField<v1::Point>;

std::vector<Point> read_list(const PointList& list) {
  std::vector<Point> points;
  for (const v1::Point& point : list) points.push_back(read_point(point));
  return points;
}

void write_list(const std::vector<Point>& points, PointList* list) {
  for (const Point point : points) list->Add(write_point(point));
}

// Hashes the numbers themselves, since protobuf does not promise a stable serialisation.
void append_numbers(std::vector<double> numbers, std::string& content) {
  numbers.insert(numbers.begin(), static_cast<double>(numbers.size()));
  content.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
}

// Electrodes and conductivities refer to the numbers of a solid's own nodes and elements.
std::vector<double> numbering_of(const Solid& solid) {
  std::vector<double> numbers{static_cast<double>(solid.first_node())};
  for (const Position& node : solid.elements()->vertices())
    numbers.insert(numbers.end(), node.begin(), node.end());
  for (Index cell = 0; cell < solid.elements()->size(); ++cell) {
    for (const Index corner : solid.elements()->corners(cell))
      numbers.push_back(static_cast<double>(corner));
  }
  return numbers;
}

Shape read_shape(const v1::Shape& message) {
  Shape shape{.outer = read_curve(message.outer(), "the outline")};
  for (const v1::Curve& hole : message.holes()) {
    shape.holes.push_back(read_curve(hole, fmt::format("hole {}", shape.holes.size() + 1)));
  }
  return shape;
}

double fit_together(const std::vector<std::pair<v1::Curve*, std::string>>& labelled) {
  double distance = 0;
  const auto replace = [&](v1::Curve& curve, const FittedTrace& fitted) {
    curve = write_curve(fitted.curve);
    distance = std::max(distance, fitted.distance);
  };
  std::vector<PixelTrace> traces;
  std::vector<v1::Curve*> of_pixels;
  for (const auto& [curve, label] : labelled) {
    if (!curve->spline().traced()) continue;
    Spline points{read_list(curve->spline().points())};
    if (curve->spline().tolerance() == 0) {
      replace(*curve, dtn::fit_trace(points, label));
      continue;
    }
    traces.push_back({std::move(points), curve->spline().tolerance(), label});
    of_pixels.push_back(curve);
  }
  for (int k = 0; const FittedTrace& fitted : fit_apart(traces)) replace(*of_pixels[k++], fitted);
  return distance;
}

}  // namespace

v1::Point write_point(Point point) {
  v1::Point message;
  message.set_x(point.real());
  message.set_y(point.imag());
  return message;
}

Curve read_curve(const v1::Curve& curve, std::string_view label) {
  switch (curve.kind_case()) {
    case v1::Curve::kPolygon: {
      Polygon polygon;
      for (const auto& vertex : curve.polygon().vertices()) {
        polygon.vertices.push_back({.point = {vertex.x(), vertex.y()}, .bulge = vertex.bulge()});
      }
      return polygon;
    }
    case v1::Curve::kCircle:
      return Circle{.center = read_point(curve.circle().center()),
                    .radius = curve.circle().radius()};
    case v1::Curve::kEllipse:
      return Ellipse{.center = read_point(curve.ellipse().center()),
                     .semi_axis_x = curve.ellipse().semi_axis_x(),
                     .semi_axis_y = curve.ellipse().semi_axis_y(),
                     .angle_degrees = curve.ellipse().angle_degrees()};
    case v1::Curve::kSpline:
      return Spline{read_list(curve.spline().points())};
    case v1::Curve::kFourier:
      return Fourier{.cos = read_list(curve.fourier().cos()),
                     .sin = read_list(curve.fourier().sin())};
    case v1::Curve::KIND_NOT_SET:
      break;
  }
  throw ApiError(v1::REASON_BAD_GEOMETRY,
                 "{} is missing; give a polygon, circle, ellipse, spline or fourier curve", label);
}

v1::Curve write_curve(const Curve& curve) {
  v1::Curve message;
  std::visit(Match{[&](const Polygon& polygon) {
                     for (const Vertex& vertex : polygon.vertices) {
                       auto& added = *message.mutable_polygon()->add_vertices();
                       added.set_x(vertex.point.real());
                       added.set_y(vertex.point.imag());
                       added.set_bulge(vertex.bulge);
                     }
                   },
                   [&](const Circle& circle) {
                     *message.mutable_circle()->mutable_center() = write_point(circle.center);
                     message.mutable_circle()->set_radius(circle.radius);
                   },
                   [&](const Ellipse& ellipse) {
                     auto& added = *message.mutable_ellipse();
                     *added.mutable_center() = write_point(ellipse.center);
                     added.set_semi_axis_x(ellipse.semi_axis_x);
                     added.set_semi_axis_y(ellipse.semi_axis_y);
                     added.set_angle_degrees(ellipse.angle_degrees);
                   },
                   [&](const Spline& spline) {
                     write_list(spline.points, message.mutable_spline()->mutable_points());
                   },
                   [&](const Fourier& series) {
                     write_list(series.cos, message.mutable_fourier()->mutable_cos());
                     write_list(series.sin, message.mutable_fourier()->mutable_sin());
                   }},
             curve);
  return message;
}

double fit_trace(v1::Curve& curve, std::string_view label) {
  return fit_together({{&curve, std::string(label)}});
}

double fit_traces(v1::Shape& shape) {
  require_within(shape.holes_size(), kMaxHoles, "holes");
  std::vector<std::pair<v1::Curve*, std::string>> curves;
  if (shape.has_outer()) curves.emplace_back(shape.mutable_outer(), "the outline");
  for (v1::Curve& hole : *shape.mutable_holes()) curves.emplace_back(&hole, "a hole");
  return fit_together(curves);
}

std::shared_ptr<const Body> read_body(const v1::Shape& message) {
  if (message.has_surface()) {
    if (!message.has_outer() && message.holes().empty() && !message.has_height())
      return read_solid(message.surface());
    throw ApiError(v1::REASON_BAD_GEOMETRY,
                   "a body inside a surface has no outline, holes or height; give a hole as an "
                   "inclusion of conductivity 0");
  }
  if (message.has_height()) return std::make_shared<Solid>(read_shape(message), message.height());
  return std::make_shared<Domain>(read_shape(message));
}

v1::Domain write_domain(const Body& body, const v1::Shape& given) {
  const auto* solid = dynamic_cast<const Solid*>(&body);
  const Domain* outline = solid == nullptr ? &as_plane(body) : solid->outline();
  v1::Domain message;
  v1::Shape& shape = *message.mutable_shape();
  std::string content;
  if (outline != nullptr) {
    *shape.mutable_outer() = write_curve(outline->shape().outer);
    append_numbers(signature(outline->shape().outer), content);
    for (const Curve& hole : outline->shape().holes) {
      *shape.add_holes() = write_curve(hole);
      append_numbers(signature(hole), content);
    }
  } else {
    *shape.mutable_surface() = given.surface();
    shape.DiscardUnknownFields();
    append_numbers(solid->elements() != nullptr ? numbering_of(*solid) : solid->wall().signature(),
                   content);
  }
  if (given.has_height()) {
    shape.set_height(given.height());
    append_numbers({given.height()}, content);
  }
  message.set_name(name_in(kDomains, content_hash(content)));
  message.set_hole_count(shape.holes_size());
  if (solid == nullptr) message.set_perimeter(outline->perimeter());
  *message.mutable_low() = write_position(body.extent().min() + body.origin(), body.dimension());
  *message.mutable_high() = write_position(body.extent().max() + body.origin(), body.dimension());
  return message;
}

}  // namespace dtn::server
