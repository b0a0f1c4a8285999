// Shapes as users describe them. Plain values; `Domain` checks them and gives them meaning.
#pragma once

#include <variant>
#include <vector>

#include "core/geometry/point.h"

namespace dtn {

struct Vertex {
  Point point;
  // Bends the edge that leaves this vertex into an arc: tan(angle / 4), positive counter-clockwise.
  double bulge = 0;
};

struct Polygon {
  std::vector<Vertex> vertices;
};

struct Circle {
  Point center;
  double radius = 0;
};

struct Ellipse {
  Point center;
  double semi_axis_x = 0;
  double semi_axis_y = 0;
  double angle_degrees = 0;
};

// The closed cubic spline through the points, parametrised by chord length.
struct Spline {
  std::vector<Point> points;
};

// z(t) = Σ cos[k] cos kt + sin[k] sin kt.
struct Fourier {
  std::vector<Point> cos;
  std::vector<Point> sin;
};

using Curve = std::variant<Polygon, Circle, Ellipse, Spline, Fourier>;

struct Shape {
  Curve outer;
  std::vector<Curve> holes;
};

// Builds a visitor for std::visit from one lambda per alternative.
template <typename... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace dtn
