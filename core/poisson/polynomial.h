// Polynomials on a rectangle, as sums of products T_i(u) T_j(v) of Chebyshev polynomials. The
// frame's own coordinates u + iv run over [-1, 1]².
#pragma once

#include <span>

#include "core/geometry/point.h"
#include "core/laplace/sources.h"

namespace dtn {

struct Frame {
  Point center;
  double half_x = 1;
  double half_y = 1;

  Point place(Point own) const { return center + Point(half_x * own.real(), half_y * own.imag()); }
  Point own(Point point) const {
    return {(point - center).real() / half_x, (point - center).imag() / half_y};
  }
  bool contains(Point point) const {
    return std::abs((point - center).real()) <= half_x &&
           std::abs((point - center).imag()) <= half_y;
  }
  double distance(Point point) const { return Box{place({-1, -1}), place({1, 1})}.distance(point); }
  Frame scaled(double factor) const { return {center, factor * half_x, factor * half_y}; }
  // Bit 0 of `index` picks the right half, and bit 1 the upper.
  Frame quarter(int index) const {
    return {place({(index & 1) - 0.5, (index >> 1) - 0.5}), half_x / 2, half_y / 2};
  }
};

// How many terms have a total degree from 2 to `degree`. Lower ones have no Laplacian.
inline Index count_terms(int degree) { return Index{degree + 1} * (degree + 2) / 2 - 3; }

// The Laplacian of each of those terms, times half_x half_y, at points in the frame's own
// coordinates. Terms come in the order of their degrees. `aspect` is half_x / half_y.
Matrix laplacian_rows(std::span<const Point> own, int degree, double aspect);

class Polynomial {
 public:
  // The one whose Laplacian is laplacian_rows(…) × `terms`.
  Polynomial(const Frame& frame, int degree, const Vector& terms);

  Vector evaluate(const Targets& targets) const;
  Vector laplacian(std::span<const Point> points) const;
  // A row for each x and a column for each y.
  Matrix laplacian_on_lattice(const Vector& x, const Vector& y) const;

 private:
  Frame frame_;
  Matrix coefficients_;
};

}  // namespace dtn
