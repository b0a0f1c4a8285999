#include "core/poisson/cutting.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/data/branches.h"
#include "core/data/enclosure.h"
#include "core/numerics/zeros.h"

namespace dtn {
namespace {

constexpr int kMostZones = 32;
constexpr int kMostHalvings = 3;
constexpr int kSlopeGrid = 8;
// Everywhere on a tile, a level must rise along t by this share of its steepest slope.
constexpr double kLeastRise = 0.25;
constexpr double kMostStray = 1e-3;
constexpr int kTailDegree = kSeriesTerms - 4;
// The directions of s. Those along the tile's edges give the fewest strips.
constexpr std::array kAxes{Point(1, 0), Point(0, 1), Point(1, 1),  Point(1, -1),
                           Point(2, 1), Point(1, 2), Point(2, -1), Point(1, -2)};

using RealSeries = LegendreSeries<double>;

// Where it changes sign, in ascending order. It is monotone between the zeros of its derivative.
std::vector<double> zeros_of(const RealSeries& series) {
  if (std::abs(series.mean()) >= series.size_from(1)) return {};
  std::vector<double> turns = zeros_of(series.derivative());
  turns.push_back(1);
  std::vector<double> zeros;
  for (double from = -1; const double to : turns) {
    if ((series(from) > 0) != (series(to) > 0))
      zeros.push_back(zero_between(from, series(from), to, series(to), series));
    from = to;
  }
  return zeros;
}

// The points between two graphs, which are series over the stretch of s from `from` to `to`.
struct Strip {
  double from = 0;
  double to = 0;
  RealSeries low;
  RealSeries high;

  AtNodes<double> nodes() const { return from + (to - from) * (series_rule().nodes + 1) / 2; }

  // The ends are from -1 to 1.
  Strip part(double first, double last) const {
    if (first == -1 && last == 1) return *this;
    const auto narrowed = [&](const RealSeries& graph) {
      if (graph.straight()) return RealSeries::line(graph(first), graph(last));
      return RealSeries((first + (last - first) * (series_rule().nodes + 1) / 2).unaryExpr(graph))
          .chopped(4 * kEpsilon);
    };
    return {std::lerp(from, to, (first + 1) / 2), std::lerp(from, to, (last + 1) / 2),
            narrowed(low), narrowed(high)};
  }
};

// In the order of s.
using Strips = std::vector<Strip>;

// A level function on the tile, at s + it.
class TileLevel {
 public:
  TileLevel(const Program& program, const Domain& domain, const Frame& square, Point axis)
      : program_(program), domain_(domain), square_(square), axis_(axis) {}

  double operator()(double s, double t) const { return at_own(axis_ * Point(s, t)); }

  // Its least slope along t, with the sign. Zero if that is too shallow, and NaN if it is
  // undefined.
  double rise() const {
    constexpr double kStep = 2.0 / kSlopeGrid;
    Eigen::Array<double, kSlopeGrid + 1, kSlopeGrid + 1> grid;
    for (int j = 0; j <= kSlopeGrid; ++j) {
      for (int i = 0; i <= kSlopeGrid; ++i) grid(i, j) = at_own({i * kStep - 1, j * kStep - 1});
    }
    if (!grid.allFinite()) return kNaN;
    const auto corner = [&](int i, int j) { return grid.block<kSlopeGrid, kSlopeGrid>(i, j); };
    const Eigen::ArrayXXd x = corner(1, 0) + corner(1, 1) - corner(0, 0) - corner(0, 1);
    const Eigen::ArrayXXd y = corner(0, 1) + corner(1, 1) - corner(0, 0) - corner(1, 0);
    const Eigen::ArrayXXd rises = y * axis_.real() - x * axis_.imag();
    const double least = std::clamp(0.0, rises.minCoeff(), rises.maxCoeff());
    const double steepest = std::sqrt((x.square() + y.square()).maxCoeff());
    return std::abs(least) >= kLeastRise * steepest ? least / (2 * kStep) : 0;
  }

 private:
  double at_own(Point own) const {
    execute(program_, std::array{to_position(domain_.to_user(square_.place(own)))}, steps_);
    return steps_(0, steps_.cols() - 1);
  }

  const Program& program_;
  const Domain& domain_;
  Frame square_;
  Point axis_;
  mutable Matrix steps_;
};

// Divides strips along the curve of one level.
class Divider {
 public:
  Divider(const TileLevel& level, double rise, double grain)
      : level_(level), rise_(rise), grain_(grain) {}

  // Stretches end wherever the curve meets a graph, so that it is inside each or outside it.
  void divide(const Strip& strip) {
    std::vector<double> ends;
    for (const RealSeries* graph : {&strip.low, &strip.high}) {
      const RealSeries along(strip.nodes().binaryExpr(
          graph->values(), [&](double s, double t) { return height(s, t); }));
      stray = std::max(stray, along.size_from(kTailDegree));
      std::ranges::copy(zeros_of(along.chopped(grain_)), std::back_inserter(ends));
    }
    std::ranges::sort(ends);
    const double shortest = 2 * grain_ / (strip.to - strip.from);
    double first = -1;
    for (const double last : ends) {
      if (std::min(last - first, 1 - last) > shortest)
        trace(strip.part(std::exchange(first, last), last), 0);
    }
    trace(strip.part(first, 1), 0);
  }

  Strips below;
  Strips above;
  double stray = 0;

 private:
  // At least the distance above the curve.
  double height(double s, double t) const { return level_(s, t) / rise_; }

  double crossing(double s, double low, double high) const {
    const double at_low = height(s, low);
    const double at_high = height(s, high);
    if (at_low >= 0 || at_high <= 0) return at_low >= 0 ? low : high;
    return zero_between(low, at_low, high, at_high, [&](double t) { return height(s, t); });
  }

  void trace(const Strip& strip, int halvings) {
    const AtNodes<double> nodes = strip.nodes();
    const AtNodes<double> low = strip.low.values();
    const AtNodes<double> high = strip.high.values();
    AtNodes<double> curve;
    for (int j = 0; j < kSeriesTerms; ++j) curve[j] = crossing(nodes[j], low[j], high[j]);
    const double under = (curve - low).maxCoeff();
    const double over = (high - curve).maxCoeff();
    if (std::min(under, over) <= grain_) {
      stray = std::max(stray, std::min(under, over));
      (under < over ? above : below).push_back(strip);
      return;
    }
    const RealSeries graph = RealSeries(curve).chopped(grain_ / 2);
    const double bend = 2 * graph.size_from(2) /
                        std::abs(Point(strip.to - strip.from, graph(1.0) - graph(-1.0)) / 2.0);
    const double tail = graph.size_from(kTailDegree);
    if ((tail > 0 || bend > ContourPanel::kMostBend) && halvings < kMostHalvings) {
      trace(strip.part(-1, 0), halvings + 1);
      trace(strip.part(0, 1), halvings + 1);
      return;
    }
    // What still bends is a strip so short that its graph is mostly noise, or a curve too lively.
    const RealSeries kept =
        bend > ContourPanel::kMostBend ? RealSeries::line(curve[0], curve.tail(1)[0]) : graph;
    stray = std::max(stray, 2 * tail + (kept.values() - curve).abs().maxCoeff());
    below.push_back({strip.from, strip.to, strip.low, kept});
    above.push_back({strip.from, strip.to, kept, strip.high});
  }

  const TileLevel& level_;
  double rise_;
  double grain_;
};

// One attempt to cut a tile, with s along `axis`.
class TileCutter {
 public:
  TileCutter(const Domain& domain, const Expression& source, const Frame& square,
             const Frame& frame, Point axis)
      : domain_(domain),
        source_(source),
        square_(square),
        frame_(frame),
        axis_(axis),
        grain_(2e-14 + domain.resolution() / (8 * square.half_x)) {}

  std::optional<CutTile> cut() && {
    if (!split(source_.program(), square_strips())) return std::nullopt;
    return std::move(result_);
  }

 private:
  Strips square_strips() const {
    std::array corners{Point(1, 1), Point(-1, 1), Point(-1, -1), Point(1, -1)};
    for (Point& corner : corners) corner *= std::conj(axis_);
    std::array<double, 4> ends{};
    std::ranges::transform(corners, ends.begin(), [](Point corner) { return corner.real(); });
    std::ranges::sort(ends);
    Strips strips;
    for (int k = 0; k < 3; ++k) {
      if (ends[k] == ends[k + 1]) continue;
      Strip& strip = strips.emplace_back(Strip{.from = ends[k], .to = ends[k + 1]});
      for (Point a = corners.back(); const Point b : corners) {
        const auto t = [&](double s) {
          return std::lerp(a.imag(), b.imag(), (s - a.real()) / (b - a).real());
        };
        if (std::min(a.real(), b.real()) <= strip.from && strip.to <= std::max(a.real(), b.real()))
          (a.real() < b.real() ? strip.low : strip.high) =
              RealSeries::line(t(strip.from), t(strip.to));
        a = b;
      }
    }
    return strips;
  }

  // `program` is the source on these strips.
  bool split(const Program& program, const Strips& strips) {
    if (strips.empty()) return true;
    const std::optional<Switch> next = first_switch(program, user_bounds(domain_, frame_));
    if (!next) {
      result_.zones.push_back(zone_of(program, strips));
      return result_.zones.size() <= kMostZones;
    }
    const TileLevel level(next->level, domain_, square_, axis_);
    const double rise = level.rise();
    if (std::isnan(rise)) return false;
    const Bounds box = user_bounds(domain_, square_);
    if (const Interval range = step_ranges(next->level, box).back();
        range.low >= 0 || range.high <= 0) {
      return split(freeze(program, *next, range.high > 0), strips);
    }
    if (rise == 0) return false;

    Divider divider(level, rise, grain_);
    for (const Strip& strip : strips) divider.divide(strip);
    result_.stray += divider.stray + roughness(next->level, box) / std::abs(rise) + grain_ / 4;
    return result_.stray <= kMostStray && split(freeze(program, *next, rise < 0), divider.below) &&
           split(freeze(program, *next, rise > 0), divider.above);
  }

  Zone zone_of(const Program& program, const Strips& strips) const {
    Zone zone{.branch = source_.part(program)};
    for (auto first = strips.begin(); first != strips.end();) {
      auto last = first + 1;
      while (last != strips.end() && last->from == (last - 1)->to) ++last;
      if (Contour contour = contour_of({first, last}); contour.size() > 1)
        zone.contours.push_back(std::move(contour));
      first = last;
    }
    for (const auto& [from, to, low, high] : strips) {
      for (const double share : {-0.75, -0.25, 0.25, 0.75}) {
        const double s = std::lerp(from, to, (share + 1) / 2);
        zone.transects.push_back(
            {axis_ * Point(s, low(share)), axis_ * Point(s, high(share)), (to - from) / 4});
      }
    }
    return zone;
  }

  // Along the low graphs, up, back along the high ones, and down.
  Contour contour_of(std::span<const Strip> row) const {
    std::vector<std::pair<Point, LegendreSeries<Point>>> sides;  // Each with its start.
    const auto add = [&](Point start, Point end, const LegendreSeries<Point>& curve) {
      if (length(end - start) > grain_) sides.emplace_back(axis_ * start, curve);
    };
    const auto follow = [&](const Strip& strip, const RealSeries& graph, bool forwards) {
      const Point left(strip.from, graph(-1.0));
      const Point right(strip.to, graph(1.0));
      AtNodes<Point> bulge = Point(0, 1) * axis_ * graph.ending_at(0, 0).values();
      if (!forwards) bulge.reverseInPlace();
      add(forwards ? left : right, forwards ? right : left,
          LegendreSeries<Point>(bulge).chopped(4 * kEpsilon));
    };
    const Strip& first = row.front();
    const Strip& last = row.back();
    for (const Strip& strip : row) follow(strip, strip.low, true);
    add({last.to, last.low(1.0)}, {last.to, last.high(1.0)}, {});
    for (const Strip& strip : std::views::reverse(row)) follow(strip, strip.high, false);
    add({first.from, first.high(-1.0)}, {first.from, first.low(-1.0)}, {});

    Contour contour;
    for (std::size_t k = 0; k < sides.size(); ++k) {
      const Point end = sides[(k + 1) % sides.size()].first;
      if (end != sides[k].first) contour.emplace_back(sides[k].first, end, sides[k].second);
    }
    return contour;
  }

  const Domain& domain_;
  const Expression& source_;
  Frame square_;
  Frame frame_;
  Point axis_;
  double grain_;  // Shorter lengths are lost in rounding.
  CutTile result_;
};

}  // namespace

Bounds user_bounds(const Domain& domain, const Frame& frame) {
  return to_bounds({domain.to_user(frame.place({-1, -1})), domain.to_user(frame.place({1, 1}))});
}

std::optional<CutTile> cut_tile(const Domain& domain, const Expression& source, const Frame& square,
                                const Frame& frame) {
  if (!first_switch(source.program(), user_bounds(domain, frame))) return std::nullopt;
  for (const Point axis : kAxes) {
    if (auto cut = TileCutter(domain, source, square, frame, unit(axis)).cut()) return cut;
  }
  return std::nullopt;
}

}  // namespace dtn
