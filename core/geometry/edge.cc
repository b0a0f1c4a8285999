#include "core/geometry/edge.h"

#include <Eigen/SparseCholesky>

#include "core/numerics/quadrature.h"

namespace dtn {
namespace {

// z(t) = from + (to - from) (e^{iθt} - 1) / (e^{iθ} - 1), in a form that holds up as θ → 0.
Edge::Jet evaluate(const Edge::Arc& arc, double t) {
  const Point chord = arc.to - arc.from;
  if (arc.sweep == 0) return {.point = arc.from + chord * t, .velocity = chord};
  const double half = arc.sweep / 2;
  const Point scaled = chord / std::sin(half);
  return {.point = arc.from + scaled * std::sin(half * t) * std::polar(1.0, half * (t - 1)),
          .velocity = scaled * half * std::polar(1.0, half * (2 * t - 1))};
}

Edge::Jet evaluate(const Edge::Cubic& cubic, double t) {
  const auto& c = cubic.coefficients;
  return {.point = c[0] + t * (c[1] + t * (c[2] + t * c[3])),
          .velocity = c[1] + t * (2.0 * c[2] + t * 3.0 * c[3])};
}

Edge::Jet evaluate(const Fourier& series, double t) {
  const Point step = std::polar(1.0, 2 * kPi * t);
  Edge::Jet jet;
  Point phase = 1;
  for (int k = 0; k < std::ssize(series.cos); ++k, phase *= step) {
    jet.point += series.cos[k] * phase.real() + series.sin[k] * phase.imag();
    jet.velocity += 2 * kPi * k * (series.sin[k] * phase.real() - series.cos[k] * phase.imag());
  }
  return jet;
}

std::vector<Edge> edges(const Polygon& polygon, Point origin) {
  const auto& vertices = polygon.vertices;
  std::vector<Edge> result;
  result.reserve(vertices.size());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    result.emplace_back(Edge::Arc{.from = vertices[i].point - origin,
                                  .to = vertices[(i + 1) % vertices.size()].point - origin,
                                  .sweep = 4 * std::atan(vertices[i].bulge)});
  }
  return result;
}

std::vector<Edge> edges(Fourier series, Point origin) {
  series.cos[0] -= origin;
  return {Edge(std::move(series))};
}

std::vector<Edge> edges(const Ellipse& ellipse, Point origin) {
  const Point axis = std::polar(1.0, ellipse.angle_degrees * kPi / 180);
  return edges(Fourier{.cos = {ellipse.center, axis * ellipse.semi_axis_x},
                       .sin = {0.0, axis * Point(0, ellipse.semi_axis_y)}},
               origin);
}

std::vector<Edge> edges(const Circle& circle, Point origin) {
  return edges(
      Ellipse{.center = circle.center, .semi_axis_x = circle.radius, .semi_axis_y = circle.radius},
      origin);
}

// With chord lengths h and unit chords d, the second derivatives m at the knots satisfy
// h[i-1] m[i-1] + 2 (h[i-1] + h[i]) m[i] + h[i] m[i+1] = 6 (d[i] - d[i-1]).
std::vector<Edge> edges(const Spline& spline, Point origin) {
  const int count = static_cast<int>(spline.points.size());
  const auto chord = [&](int i) { return spline.points[(i + 1) % count] - spline.points[i]; };
  std::vector<Eigen::Triplet<double>> entries;
  Eigen::MatrixXd bends(count, 2);
  for (int i = 0; i < count; ++i) {
    const int next = (i + 1) % count;
    const double h = length(chord(i));
    entries.insert(entries.end(), {{i, i, 2 * h}, {next, next, 2 * h}, {i, next, h}, {next, i, h}});
    const Point bend = 6.0 * (unit(chord(next)) - unit(chord(i)));
    bends.row(next) << bend.real(), bend.imag();
  }
  Eigen::SparseMatrix<double> system(count, count);
  system.setFromTriplets(entries.begin(), entries.end());
  const Eigen::MatrixXd second = Eigen::SimplicialLDLT<decltype(system)>(system).solve(bends);

  std::vector<Edge> result;
  result.reserve(count);
  for (int i = 0; i < count; ++i) {
    const int next = (i + 1) % count;
    const double h2 = std::norm(chord(i));
    const Point start = h2 * Point(second(i, 0), second(i, 1));
    const Point end = h2 * Point(second(next, 0), second(next, 1));
    result.emplace_back(
        Edge::Cubic{{spline.points[i] - origin, chord(i) - (2.0 * start + end) / 6.0, start / 2.0,
                     (end - start) / 6.0}});
  }
  return result;
}

}  // namespace

Edge::Jet Edge::at(double t) const {
  return std::visit([t](const auto& form) { return evaluate(form, t); }, form_);
}

double Edge::arc_length(double from, double to) const {
  const auto speed = [this](double t) { return length(at(t).velocity); };
  const auto* series = std::get_if<Fourier>(&form_);
  const bool circle = series != nullptr && series->cos.size() == 2 &&
                      (series->sin[1] == series->cos[1] * Point(0, 1) ||
                       series->sin[1] == series->cos[1] * Point(0, -1));
  return circle || std::holds_alternative<Arc>(form_) ? speed(0) * (to - from)
                                                      : integrate(from, to, speed);
}

int Edge::parts() const {
  return std::visit(
      Match{[](const Arc& arc) { return 1 + static_cast<int>(2 * std::abs(arc.sweep)); },
            [](const Cubic&) { return 2; },
            [](const Fourier& series) { return 8 * static_cast<int>(series.cos.size()); }},
      form_);
}

bool Edge::straight() const {
  const auto* arc = std::get_if<Arc>(&form_);
  return arc != nullptr && arc->sweep == 0;
}

std::vector<Edge> edges_of(const Curve& curve, Point origin) {
  return std::visit([origin](const auto& kind) { return edges(kind, origin); }, curve);
}

}  // namespace dtn
