// Cauchy integrals along closed chains of nearly straight panels, for targets at any distance.
#pragma once

#include <memory>
#include <vector>

#include "core/poisson/series.h"

namespace dtn {

// The curve w(t), for t from -1 to 1.
class ContourPanel {
 public:
  // A curve may stray from its chord by this share of the chord's half length.
  static constexpr double kMostBend = 0.1;

  // A function ρ(t) along a panel.
  struct Density {
    Density() = default;
    explicit Density(const LegendreSeries<Point>& of);

    LegendreSeries<Point> series;
    AtNodes<double> real;
    AtNodes<double> imag;
  };

  struct Integrals {
    Point cauchy;      // ∫ ρ dw / (w - z)
    double angle = 0;  // Im ∫ dw / (w - z), which is on the same side of the curve as that.
  };

  // Follows `curve`, if given, but has exactly these ends.
  ContourPanel(Point from, Point to, const LegendreSeries<Point>& curve = {});

  Point from() const { return from_; }
  // w and dw / dt.
  AtNodes<Point> points() const;
  AtNodes<Point> velocities() const;

  Integrals integrate(const Density& density, Point z) const;

 private:
  struct Shape;

  Point from_;
  Point to_;
  Point inverse_half_;
  std::shared_ptr<const Shape> shape_;
};

// Counter-clockwise. Each panel ends exactly where the next begins.
using Contour = std::vector<ContourPanel>;

// Around [-1, 1]².
Contour whole_square();

// w - z, but never zero. At a vertex the panels' logarithms cancel, if all agree on a direction.
inline Point offset_from(Point z, Point w) { return w == z ? Point(1e-30) : w - z; }

}  // namespace dtn
