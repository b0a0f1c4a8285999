// Points and vectors of the plane are complex numbers.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <string>

namespace dtn {

using Point = std::complex<double>;

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline double dot(Point a, Point b) { return a.real() * b.real() + a.imag() * b.imag(); }
inline double cross(Point a, Point b) { return a.real() * b.imag() - a.imag() * b.real(); }
// Several times faster than std::abs, whose guard against overflow no valid domain needs.
inline double length(Point a) { return std::sqrt(dot(a, a)); }
inline Point unit(Point a) { return a / length(a); }
inline Point turned_right(Point a) { return {a.imag(), -a.real()}; }
// In (-π, π], positive counter-clockwise.
inline double angle(Point from, Point to) { return std::atan2(cross(from, to), dot(from, to)); }
inline bool is_finite(Point a) { return std::isfinite(a.real()) && std::isfinite(a.imag()); }

inline double distance_to_segment(Point p, Point a, Point b) {
  const double t = std::clamp(dot(p - a, b - a) / dot(b - a, b - a), 0.0, 1.0);
  return length(p - a - t * (b - a));
}

inline std::string to_string(Point p) {
  return fmt::format("({:.9g}, {:.9g})", p.real() + 0.0, p.imag() + 0.0);  // + 0.0 turns -0 into 0
}

struct Box {
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};

  void include(Point p, double margin = 0) {
    low = {std::min(low.real(), p.real() - margin), std::min(low.imag(), p.imag() - margin)};
    high = {std::max(high.real(), p.real() + margin), std::max(high.imag(), p.imag() + margin)};
  }
  static Box around(Point p, double margin = 0) {
    return {.low = p - Point(margin, margin), .high = p + Point(margin, margin)};
  }
  bool meets(const Box& other) const {
    return low.real() <= other.high.real() && other.low.real() <= high.real() &&
           low.imag() <= other.high.imag() && other.low.imag() <= high.imag();
  }
  Point center() const { return (low + high) / 2.0; }
  double diagonal() const { return length(high - low); }
  double distance(const Box& other) const {
    const Point before = other.low - high;
    const Point after = low - other.high;
    return length({std::max({before.real(), after.real(), 0.0}),
                   std::max({before.imag(), after.imag(), 0.0})});
  }
  double distance(Point p) const { return distance(Box{.low = p, .high = p}); }
};

}  // namespace dtn
