#include "core/data/enclosure.h"

namespace dtn {
namespace {

// A function is smooth while its argument varies by less than this many of its own length scales.
constexpr double kTame = 2;
// Above the Lebesgue constant of a few Chebyshev points.
constexpr double kOvershoot = 3;

// Rounding is ignored, since no feature that it could hide can be sampled.
struct Enclosure {
  double low = -kInfinity;
  double high = kInfinity;
  double roughness = 0;

  double width() const { return low == high ? 0 : high - low; }
  double largest() const { return std::max(-low, high); }
  double distance(double point) const { return std::max({low - point, point - high, 0.0}); }
  double least() const { return distance(0); }
  bool is(double point) const { return low == point && high == point; }

  Enclosure rough() const { return {low, high, width()}; }
  Enclosure with(double inherited) const { return {low, high, std::min(inherited, width())}; }
  // For a function of `argument` that is smooth over `scale`. Its slope is then near its mean one.
  Enclosure following(const Enclosure& argument, double scale) const {
    if (argument.width() == 0) return with(0);
    if (!(argument.width() <= kTame * scale) || std::isinf(argument.width())) return rough();
    return with(argument.roughness > 0 ? 8 * width() * argument.roughness / argument.width() : 0);
  }
};

Enclosure hull(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  return {std::min(values), std::max(values)};
}

double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

Enclosure operator-(const Enclosure& a) { return {-a.high, -a.low, a.roughness}; }

Enclosure operator+(const Enclosure& a, const Enclosure& b) {
  return hull({a.low + b.low, a.high + b.high}).with(a.roughness + b.roughness);
}

Enclosure operator*(const Enclosure& a, const Enclosure& b) {
  return hull({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
               times(a.high, b.high)})
      .with(times(a.roughness, b.largest()) + times(b.roughness, a.largest()));
}

// A zero over a zero, as in sin(x) / x, is taken to cancel. If it does not, its tails show.
Enclosure operator/(const Enclosure& a, const Enclosure& b) {
  if (b.least() > 0) return a * hull({1 / b.low, 1 / b.high}).following(b, b.least());
  if (a.least() == 0 && a.roughness == 0 && b.roughness == 0) return {};
  return a * (b.low == 0 ? Enclosure{1 / b.high, kInfinity} : Enclosure{}).rough();
}

Enclosure magnitude(const Enclosure& a) { return {a.least(), a.largest(), a.roughness}; }

// Where the function is defined, from `first` to `last`.
Enclosure monotone(Op op, const Enclosure& a, double first = -kInfinity, double last = kInfinity) {
  if (a.high < first || a.low > last) return {0, 0};
  return hull({calculate(op, std::max(a.low, first)), calculate(op, std::min(a.high, last))});
}

bool holds_multiple(const Enclosure& a, double offset, double period) {
  return std::ceil((a.low - offset) / period) <= std::floor((a.high - offset) / period);
}

Enclosure wave(Op op, const Enclosure& a, double crest) {
  const Enclosure ends = monotone(op, a);
  return Enclosure{holds_multiple(a, crest + kPi, 2 * kPi) ? -1 : ends.low,
                   holds_multiple(a, crest, 2 * kPi) ? 1 : ends.high}
      .following(a, 1);
}

Enclosure tangent(const Enclosure& a) {
  if (holds_multiple(a, kPi / 2, kPi)) return Enclosure{}.rough();
  const Enclosure result = monotone(Op::kTan, a);
  return result.following(a, std::atan2(1, result.largest()));
}

Enclosure power(const Enclosure& base, const Enclosure& exponent) {
  constexpr double kLowDegree = 8;
  if (exponent.width() > 0) {
    const Enclosure log = exponent * monotone(Op::kLog, base, 0).following(base, base.least());
    return monotone(Op::kExp, log).following(log, 1);
  }
  const double n = exponent.low;
  const bool whole = n == std::floor(n);
  const Enclosure a = whole && std::fmod(n, 2) == 0 ? magnitude(base) : base;
  if (!whole && a.high < 0) return {0, 0};
  if (whole && n < 0 && a.low <= 0 && a.high >= 0) return Enclosure{1, 1} / power(base, {-n, -n});
  const Enclosure result =
      hull({std::pow(whole ? a.low : std::max(a.low, 0.0), n), std::pow(a.high, n)});
  if (whole && n >= 0 && n <= kLowDegree)
    return result.with(times(a.roughness, n * std::pow(a.largest(), n - 1)));
  return result.following(base, base.least() / std::max(1.0, std::abs(n) / kTame));
}

// The argument of hypot and atan2, which are smooth over its distance from the origin.
Enclosure jointly(const Enclosure& a, const Enclosure& b) {
  return {0, a.width() + b.width(), a.roughness + b.roughness};
}

Enclosure radius(const Enclosure& a, const Enclosure& b) {
  const Enclosure result{std::hypot(a.least(), b.least()), std::hypot(a.largest(), b.largest())};
  return result.following(jointly(a, b), result.low);
}

Enclosure direction(const Enclosure& y, const Enclosure& x) {
  if (x.low <= 0 && y.least() == 0 && y.width() > 0) return Enclosure{-kPi, kPi}.rough();
  return hull({std::atan2(y.low, x.low), std::atan2(y.low, x.high), std::atan2(y.high, x.low),
               std::atan2(y.high, x.high)})
      .following(jointly(y, x), std::hypot(x.least(), y.least()));
}

Enclosure larger(const Enclosure& a, const Enclosure& b, const Enclosure& gap) {
  if (gap.least() > 0) return gap.low > 0 ? a : b;
  return Enclosure{std::max(a.low, b.low), std::max(a.high, b.high)}.with(a.roughness +
                                                                          gap.width());
}

Enclosure verdict(bool always, bool never) {
  return Enclosure{always ? 1.0 : 0.0, never ? 0.0 : 1.0}.rough();
}

// Smooth functions that differ are equal only at points, which count for nothing.
Enclosure equal(const Enclosure& gap) {
  return verdict(gap.is(0), gap.least() > 0 || (gap.width() > 0 && gap.roughness == 0));
}

Enclosure select(const Enclosure& condition, const Enclosure& a, const Enclosure& b) {
  if (condition.is(0)) return b;
  if (condition.least() > 0) return a;
  return hull({a.low, a.high, b.low, b.high}).rough();
}

Enclosure enclose(const Instruction& step, const Bounds& box, std::span<const Enclosure> earlier) {
  const Op op = step.op;
  const Enclosure& a = earlier[step.operands[0]];
  const Enclosure& b = earlier[step.operands[1]];
  const Enclosure& c = earlier[step.operands[2]];
  const double from_ends = std::min(a.distance(-1), a.distance(1));
  // clang-format off
  switch (op) {
    case Op::kConstant: return {step.constant, step.constant};
    case Op::kX:        return {box.min().x(), box.max().x()};
    case Op::kY:        return {box.min().y(), box.max().y()};
    case Op::kZ:        return {box.min().z(), box.max().z()};
    case Op::kNegate:   return -a;
    case Op::kSquare:   return magnitude(a) * magnitude(a);
    case Op::kAbs:      return a.least() > 0 ? magnitude(a) : magnitude(a).rough();
    case Op::kSign: case Op::kFloor: case Op::kCeil:
                        return monotone(op, a).rough();
    case Op::kSqrt: case Op::kLog: case Op::kLog2: case Op::kLog10:
                        return monotone(op, a, 0).following(a, a.least());
    case Op::kExp: case Op::kErf: case Op::kSinh: case Op::kTanh:
                        return monotone(op, a).following(a, 1);
    case Op::kCosh:     return monotone(op, magnitude(a)).following(a, 1);
    case Op::kSin:      return wave(op, a, kPi / 2);
    case Op::kCos:      return wave(op, a, 0);
    case Op::kTan:      return tangent(a);
    case Op::kAsin: case Op::kAcos: case Op::kAtanh:
                        return monotone(op, a, -1, 1).following(a, from_ends);
    case Op::kAcosh:    return monotone(op, a, 1).following(a, from_ends);
    case Op::kAtan: case Op::kAsinh:
                        return monotone(op, a).following(a, std::max(1.0, a.least()));
    case Op::kAdd:      return a + b;
    case Op::kSubtract: return a + -b;
    case Op::kMultiply: return a * b;
    case Op::kDivide:   return a / b;
    case Op::kPower:    return power(a, b);
    case Op::kHypot:    return radius(a, b);
    case Op::kAtan2:    return direction(a, b);
    case Op::kMin:      return -larger(-a, -b, -c);
    case Op::kMax:      return larger(a, b, c);
    case Op::kLess:     return verdict(c.high < 0, c.low >= 0);
    case Op::kLessOrEqual: return verdict(c.high <= 0, c.low > 0);
    case Op::kEqual:    return equal(c);
    case Op::kUnequal:  return Enclosure{1, 1} + -equal(c);
    case Op::kSelect:   return select(a, b, c);
  }
  // clang-format on
  return {};
}

Enclosure narrowed(const Enclosure& range, const Eigen::Ref<const Vector>& samples) {
  if (!samples.allFinite()) return range;
  const double low = samples.minCoeff();
  const double high = samples.maxCoeff();
  const double margin = (kOvershoot - 1) * (high - low) / 2 + (kOvershoot + 1) * range.roughness;
  return {std::clamp(range.low, low - margin, low), std::clamp(range.high, high, high + margin),
          range.roughness};
}

std::vector<Enclosure> enclose_all(const Program& program, const Bounds& box, const Matrix& steps) {
  std::vector<Enclosure> ranges(program.size());
  for (Index i = 0; i < std::ssize(program); ++i) {
    ranges[i] = enclose(program[i], box, ranges);
    if (steps.size() > 0) ranges[i] = narrowed(ranges[i], steps.col(i));
  }
  return ranges;
}

}  // namespace

double roughness(const Program& program, const Bounds& box, const Matrix& steps) {
  return enclose_all(program, box, steps).back().roughness;
}

std::vector<Interval> step_ranges(const Program& program, const Bounds& box) {
  const std::vector<Enclosure> all = enclose_all(program, box, {});
  std::vector<Interval> ranges(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Op op = program[i].op;
    const auto [a, b, c] = program[i].operands;
    // Each function is defined on an interval, so its argument's ends tell.
    const bool defined =
        op <= Op::kZ || (ranges[a].defined && ranges[b].defined && ranges[c].defined &&
                         !std::isnan(calculate(op, all[a].low, all[b].low)) &&
                         !std::isnan(calculate(op, all[a].high, all[b].high)));
    ranges[i] = {all[i].low, all[i].high, defined};
  }
  return ranges;
}

}  // namespace dtn
