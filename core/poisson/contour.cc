#include "core/poisson/contour.h"

namespace dtn {
namespace {

// The foci of this ellipse are a panel's ends. Inside, a series keeps its digits; outside, Gauss's
// rule is exact.
constexpr double kNearSemiAxis = 1.33;
// Closer than this to a node, a difference quotient is no better than a derivative.
constexpr double kAtNode = 1e-5;

}  // namespace

// The curve in the coordinates of its chord, which runs from -1 to 1.
struct ContourPanel::Shape {
  explicit Shape(const LegendreSeries<Point>& of)
      : curve(of),
        velocity(of.derivative()),
        x(curve.values().real()),
        y(curve.values().imag()),
        step_x(series_rule().weights * velocity.values().real()),
        step_y(series_rule().weights * velocity.values().imag()) {}

  // The complex t at which the curve passes through a point nearby, by Newton's method.
  Point preimage(Point z) const {
    Point t = z;
    for (int k = 0; k < 10 && !curve.straight(); ++k) {
      const Point step = (curve(t) - z) / velocity(t);
      t -= step;
      if (std::norm(step) < kEpsilon) break;
    }
    return t;
  }

  LegendreSeries<Point> curve;
  LegendreSeries<Point> velocity;
  AtNodes<double> x;
  AtNodes<double> y;
  AtNodes<double> step_x;
  AtNodes<double> step_y;
};

ContourPanel::Density::Density(const LegendreSeries<Point>& of) : series(of) {
  const AtNodes<Point> values = series.values();
  real = values.real();
  imag = values.imag();
}

ContourPanel::ContourPanel(Point from, Point to, const LegendreSeries<Point>& curve)
    : from_(from), to_(to), inverse_half_(2.0 / (to - from)) {
  static const auto straight = std::make_shared<const Shape>(LegendreSeries<Point>::line(-1, 1));
  shape_ = straight;
  if (curve.straight()) return;
  const LegendreSeries<Point> bend(curve.ending_at(0, 0).values() * inverse_half_);
  shape_ = std::make_shared<const Shape>(bend.chopped(kEpsilon).ending_at(-1, 1));
}

AtNodes<Point> ContourPanel::points() const {
  return from_ + (shape_->curve.values() + 1) / inverse_half_;
}

AtNodes<Point> ContourPanel::velocities() const {
  return shape_->velocity.values() / inverse_half_;
}

// Near the panel, with w(t₀) = z, the integrand of ρ - ρ(t₀) is smooth, and that of ρ(t₀) has a
// logarithm for its integral.
ContourPanel::Integrals ContourPanel::integrate(const Density& density, Point z) const {
  const Shape& shape = *shape_;
  const Point own = (z - from_) * inverse_half_ - 1.0;
  const AtNodes<double> dx = shape.x - own.real();
  const AtNodes<double> dy = shape.y - own.imag();
  const AtNodes<double> inverse = (dx.square() + dy.square()).inverse();
  AtNodes<double> real = (shape.step_x * dx + shape.step_y * dy) * inverse;
  AtNodes<double> imag = (shape.step_y * dx - shape.step_x * dy) * inverse;
  const auto sum = [&] {
    return Point((real * density.real - imag * density.imag).sum(),
                 (real * density.imag + imag * density.real).sum());
  };
  constexpr double kSquared = kNearSemiAxis * kNearSemiAxis;
  if (own.real() * own.real() / kSquared + own.imag() * own.imag() / (kSquared - 1) > 1)
    return {sum(), imag.sum()};

  const Point t = shape.preimage(own);
  const Point ratio = offset_from(z, to_) / offset_from(z, from_);
  double angle = std::arg(ratio);
  // Between the curve and its chord, the panel subtends more than half a turn.
  if (ratio.real() < 0 && (angle > 0) != (t.imag() > 0)) angle -= std::copysign(2 * kPi, angle);
  const Point exact(std::log(std::norm(ratio)) / 2, angle);

  Point at_node = 0;
  if (Index j = 0; std::abs(t.imag()) < kAtNode && inverse.maxCoeff(&j) * kAtNode * kAtNode > 1) {
    const Point middle = (t + series_rule().nodes[j]) / 2.0;
    at_node = Point(shape.step_x[j], shape.step_y[j]) * density.series.derivative()(middle) /
              shape.velocity(middle);
    real[j] = imag[j] = 0;
  }
  return {sum() + at_node + density.series(t) * (exact - Point(real.sum(), imag.sum())), angle};
}

Contour whole_square() {
  return {{{1, -1}, {1, 1}}, {{1, 1}, {-1, 1}}, {{-1, 1}, {-1, -1}}, {{-1, -1}, {1, -1}}};
}

}  // namespace dtn
