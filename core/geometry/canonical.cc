#include "core/geometry/canonical.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/edge.h"
#include "core/numerics/quadrature.h"

namespace dtn {
namespace {

// Products of a few lengths must neither overflow nor vanish.
constexpr double kLargest = 1e30;
constexpr double kSmallest = 1e-30;
// Points this close, relative to the curve's size, differ by rounding only.
constexpr double kRepeat = 1e-12;

bool precedes(Point a, Point b) {
  return std::pair(a.real(), a.imag()) < std::pair(b.real(), b.imag());
}

// Adding zero turns -0 into 0, which would otherwise change the id.
double plain(double value) { return value + 0.0; }
Point plain(Point p) { return {plain(p.real()), plain(p.imag())}; }

class Tidier {
 public:
  explicit Tidier(std::string_view label) : label_(label) {}

  Curve operator()(const Polygon& polygon) const {
    Polygon tidy{distinct(polygon.vertices)};
    const bool bent = std::ranges::any_of(tidy.vertices, [](auto v) { return v.bulge != 0; });
    require_count(tidy.vertices.size(), bent ? 2 : 3);
    return tidy;
  }

  Curve operator()(const Spline& spline) const {
    std::vector<Vertex> knots;
    knots.reserve(spline.points.size());
    for (const Point point : spline.points) knots.push_back({.point = point});
    Spline tidy;
    for (const Vertex& knot : distinct(knots)) tidy.points.push_back(knot.point);
    require_count(tidy.points.size(), 3);
    return tidy;
  }

  Curve operator()(const Circle& circle) const {
    return Circle{.center = checked(circle.center, "the center"),
                  .radius = positive(circle.radius, "radius")};
  }

  Curve operator()(const Ellipse& ellipse) const {
    const Point center = checked(ellipse.center, "the center");
    const double x = positive(ellipse.semi_axis_x, "first semi-axis");
    const double y = positive(ellipse.semi_axis_y, "second semi-axis");
    const double degrees = checked(ellipse.angle_degrees, "the angle") + (x < y ? 90 : 0);
    if (x == y) return Circle{.center = center, .radius = x};
    return Ellipse{.center = center,
                   .semi_axis_x = std::max(x, y),
                   .semi_axis_y = std::min(x, y),
                   .angle_degrees = plain(degrees - 180 * std::floor(degrees / 180))};
  }

  Curve operator()(Fourier series) const {
    const std::size_t terms = std::max({series.cos.size(), series.sin.size(), std::size_t{1}});
    require_at_most(terms, kMaxFourierTerms, "Fourier terms");
    series.cos.resize(terms);
    series.sin.resize(terms);
    for (std::size_t k = 0; k < terms; ++k) {
      series.cos[k] = checked(series.cos[k], fmt::format("the coefficient of cos {}t", k));
      series.sin[k] = checked(series.sin[k], fmt::format("the coefficient of sin {}t", k));
    }
    series.sin[0] = 0;
    while (series.cos.size() > 1 && series.cos.back() == 0.0 && series.sin.back() == 0.0) {
      series.cos.pop_back();
      series.sin.pop_back();
    }
    return series;
  }

 private:
  double checked(double value, std::string_view what) const {
    if (!(std::abs(value) <= kLargest)) {
      throw Error(Fault::kGeometry, "{}: {} holds {}; numbers must be finite and at most {:g}",
                  label_, what, value, kLargest);
    }
    return plain(value);
  }

  Point checked(Point p, std::string_view what) const {
    return {checked(p.real(), what), checked(p.imag(), what)};
  }

  double positive(double value, std::string_view what) const {
    if (checked(value, fmt::format("the {}", what)) <= 0) {
      throw Error(Fault::kGeometry, "{} encloses zero area: its {} is {}, and must be positive",
                  label_, what, value);
    }
    return value;
  }

  void require_count(std::size_t count, std::size_t needed) const {
    if (count < needed) {
      throw Error(Fault::kGeometry, "{} encloses zero area: it has {} distinct points and needs {}",
                  label_, count, needed);
    }
  }

  void require_at_most(std::size_t count, std::size_t limit, std::string_view what) const {
    if (count > limit) {
      throw Error(Fault::kLimit, "{} has {} {}; the limit is {}", label_, count, what, limit);
    }
  }

  // Without repeats, and from the first vertex in the canonical order.
  std::vector<Vertex> distinct(std::vector<Vertex> vertices) const {
    require_at_most(vertices.size(), kMaxCurvePoints, "points");
    Box box;
    for (int number = 1; Vertex & vertex : vertices) {
      const std::string what = fmt::format("point {}", number++);
      vertex = {.point = checked(vertex.point, what), .bulge = checked(vertex.bulge, what)};
      box.include(vertex.point);
    }
    const auto same = [&](const Vertex& a, const Vertex& b) {
      return length(a.point - b.point) <= kRepeat * box.diagonal();
    };
    // Which of two near-equal points survives must not depend on the direction of travel.
    const auto merged = [](const Vertex& first, const Vertex& second) {
      return Vertex{.point = std::min(first.point, second.point, precedes), .bulge = second.bulge};
    };
    std::vector<Vertex> kept;
    for (const Vertex& vertex : vertices) {
      if (!kept.empty() && same(kept.back(), vertex)) {
        kept.back() = merged(kept.back(), vertex);
      } else {
        kept.push_back(vertex);
      }
    }
    if (kept.size() > 1 && same(kept.back(), kept.front())) {
      kept.front() = merged(kept.back(), kept.front());
      kept.pop_back();
    }
    std::ranges::rotate(kept, std::ranges::min_element(kept, precedes, &Vertex::point));
    return kept;
  }

  std::string_view label_;
};

struct Area {
  double enclosed = 0;  // Positive counter-clockwise.
  double swept = 0;     // Without cancellation, so that a figure of eight has some.
};

Area area_of(const Curve& curve, Point origin) {
  const std::vector<Edge> edges = edges_of(curve, origin);
  const Point pivot = edges.front().at(0).point;
  Area area;
  for (const Edge& edge : edges) {
    const double step = 1.0 / edge.parts();
    for (int part = 0; part < edge.parts(); ++part) {
      for_each_gauss_node(part * step, (part + 1) * step, [&](double t, double weight) {
        const Edge::Jet jet = edge.at(t);
        const double triangle = weight * cross(jet.point - pivot, jet.velocity) / 2;
        area.enclosed += triangle;
        area.swept += std::abs(triangle);
      });
    }
  }
  return area;
}

Fourier reversed_series(Fourier series) {
  for (Point& coefficient : series.sin) coefficient = plain(-coefficient);
  return series;
}

}  // namespace

Curve canonical(const Curve& curve, std::string_view label) {
  const Curve tidy = std::visit(Tidier(label), curve);
  const Box box = rough_bounds(tidy);
  const Area area = area_of(tidy, box.center());
  if (box.diagonal() < kSmallest || area.swept <= kRepeat * box.diagonal() * box.diagonal()) {
    throw Error(Fault::kGeometry, "{} encloses zero area: it lies on one line through {}", label,
                to_string(box.center()));
  }
  return area.enclosed > 0 ? tidy : reversed(tidy);
}

Curve reversed(const Curve& curve) {
  return std::visit(
      Match{[](const Polygon& polygon) -> Curve {
              const auto& forward = polygon.vertices;
              Polygon result;
              for (std::size_t i = forward.size(); i > 0; --i) {
                result.vertices.push_back({.point = forward[i % forward.size()].point,
                                           .bulge = plain(-forward[i - 1].bulge)});
              }
              return result;
            },
            [](Spline spline) -> Curve {
              std::reverse(spline.points.begin() + 1, spline.points.end());
              return spline;
            },
            [](const auto& smooth) -> Curve {
              return reversed_series(std::get<Fourier>(edges_of(smooth, 0).front().form()));
            }},
      curve);
}

std::vector<double> signature(const Curve& curve) {
  std::vector<double> numbers{static_cast<double>(curve.index())};
  const auto add = [&](Point p, std::initializer_list<double> more = {}) {
    numbers.insert(numbers.end(), {p.real(), p.imag()});
    numbers.insert(numbers.end(), more);
  };
  std::visit(Match{[&](const Polygon& polygon) {
                     for (const Vertex& vertex : polygon.vertices)
                       add(vertex.point, {vertex.bulge});
                   },
                   [&](const Circle& circle) { add(circle.center, {circle.radius}); },
                   [&](const Ellipse& e) {
                     add(e.center, {e.semi_axis_x, e.semi_axis_y, e.angle_degrees});
                   },
                   [&](const Spline& spline) {
                     for (const Point point : spline.points) add(point);
                   },
                   [&](const Fourier& series) {
                     for (const Point coefficient : series.cos) add(coefficient);
                     for (const Point coefficient : series.sin) add(coefficient);
                   }},
             curve);
  return numbers;
}

Box rough_bounds(const Curve& curve) {
  Box box;
  std::visit(
      Match{[&](const Polygon& polygon) {
              for (const Vertex& vertex : polygon.vertices) box.include(vertex.point);
              for (const Edge& edge : edges_of(polygon, 0)) box.include(edge.at(0.5).point);
            },
            [&](const Circle& circle) { box.include(circle.center, circle.radius); },
            [&](const Ellipse& ellipse) { box.include(ellipse.center, ellipse.semi_axis_x); },
            [&](const Spline& spline) {
              for (const Point point : spline.points) box.include(point);
            },
            [&](const Fourier& series) {
              double radius = 0;
              for (std::size_t k = 1; k < series.cos.size(); ++k) {
                radius += std::max(length(series.cos[k]), length(series.sin[k]));
              }
              box.include(series.cos[0], radius);
            }},
      curve);
  return box;
}

}  // namespace dtn
