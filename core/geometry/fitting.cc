#include "core/geometry/fitting.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "core/geometry/contact.h"

namespace dtn {
namespace {

constexpr int kFewestKnots = 8;
constexpr int kRelaxations = 8;
constexpr int kMostContacts = 100;  // To undo. Any more are left for a Domain to refuse.

// Positive to the left.
double offset_from_line(Point p, Point a, Point b) {
  return a == b ? length(p - a) : cross(unit(b - a), p - a);
}

// A closed run of points, numbered on past either end.
class Run {
 public:
  Run(std::vector<Point> points, double tolerance) : points_(std::move(points)) {
    std::vector<double> ripples;  // Changes in the bend, which a smooth curve all but lacks.
    for (int i = 0; i < size(); ++i) {
      spacing_ += length(at(i + 1) - at(i)) / size();
      ripples.push_back(std::abs(bend(i + 3) - bend(i)));
    }
    std::ranges::sort(ripples);
    // A clean staircase stays within the tolerance by this measure. On a short run, the ripples may
    // be the shape itself.
    const double ragged = 3.5 * ripples[ripples.size() * 2 / 3] - 1.5 * tolerance;
    allowance_ = std::max(1.2 * tolerance, ragged * std::min(1.0, size() / 500.0));
  }

  int size() const { return static_cast<int>(points_.size()); }
  int wrapped(int i) const { return (i % size() + size()) % size(); }
  Point at(int i) const { return points_[wrapped(i)]; }
  double spacing() const { return spacing_; }
  // Whether a curve that misses the points by these signed distances strays from them at point i.
  bool strays(std::span<const double> misses, int i) const {
    const double sum = misses[wrapped(i - 1)] + misses[wrapped(i)] + misses[wrapped(i + 1)];
    return std::abs(sum) > 3 * allowance_;
  }

 private:
  double bend(int i) const {
    const auto mean_around = [&](int j) { return (at(j - 1) + at(j) + at(j + 1)) / 3.0; };
    return offset_from_line((at(i) + at(i + 1)) / 2.0, mean_around(i - 2), mean_around(i + 3));
  }

  std::vector<Point> points_;
  double spacing_ = 0;
  double allowance_ = 0;
};

double largest_miss(std::span<const double> misses) {
  return std::abs(std::ranges::max(misses, {}, [](double miss) { return std::abs(miss); }));
}

// Span k runs from point starts_[k] to starts_[k + 1], and knot k lies beside the first of those.
class SplineFit {
 public:
  explicit SplineFit(const Run& run) : run_(run), misses_(run.size()) {
    const int count = std::min(kFewestKnots, run.size());
    for (int k = 0; k <= count; ++k) starts_.push_back(k * run.size() / count);
  }

  FittedTrace fit() {
    do {
      spline_.points.resize(spans());
      for (int k = 0; k < spans(); ++k) spline_.points[k] = run_.at(starts_[k]);
      for (int step = 0; step < kRelaxations; ++step) relax();
    } while (split(spans_with([&](int i) { return run_.strays(misses_, i); }), 2));
    return {spline_, largest_miss(misses_)};
  }

  // Gives every point near this place a knot. False if they all had one.
  bool pin(Point place) {
    const int before = spans();
    const double reach = 2 * run_.spacing() + std::max(2 * run_.spacing(), largest_miss(misses_));
    const auto is_near = [&](int i) { return length(run_.at(i) - place) < reach; };
    while (split(spans_with(is_near), 1)) {
    }
    return spans() > before;
  }

 private:
  int spans() const { return static_cast<int>(starts_.size()) - 1; }
  int width(int k) const { return starts_[k + 1] - starts_[k]; }

  // Moves each knot along its normal by the mean miss around it, weighted by its hat function.
  void relax() {
    const std::vector<Edge> edges = edges_of(spline_, 0);
    std::vector<double> pulls(spans());
    std::vector<double> weights(spans());
    for (int k = 0; k < spans(); ++k) {
      for (int i = starts_[k]; i < starts_[k + 1]; ++i) {
        const double share = static_cast<double>(i - starts_[k]) / width(k);
        misses_[i] = miss(edges[k], run_.at(i), share);
        for (const auto& [knot, weight] : {std::pair(k, 1 - share), {(k + 1) % spans(), share}}) {
          pulls[knot] += weight * misses_[i];
          weights[knot] += weight;
        }
      }
    }
    for (int k = 0; k < spans(); ++k)
      spline_.points[k] += turned_right(unit(edges[k].at(0).velocity)) * (pulls[k] / weights[k]);
  }

  // Positive to the right. A search of the whole curve could jump across a thin part.
  static double miss(const Edge& edge, Point point, double t) {
    Edge::Jet jet = edge.at(t);
    for (int step = 0; step < 2; ++step) {
      t = std::clamp(t + dot(point - jet.point, jet.velocity) / std::norm(jet.velocity), -0.1, 1.1);
      jet = edge.at(t);
    }
    return std::copysign(length(point - jet.point), cross(point - jet.point, jet.velocity));
  }

  template <typename Holds>
  std::vector<bool> spans_with(const Holds& holds_at_point) const {
    std::vector<bool> marked(spans());
    for (int k = 0; k < spans(); ++k) {
      for (int i = starts_[k]; i < starts_[k + 1]; ++i) marked[k] = marked[k] || holds_at_point(i);
    }
    return marked;
  }

  // Halves the marked spans, and any that would then be far wider than a neighbour, since a spline
  // swings out there. False if none could be halved.
  bool split(std::vector<bool> marked, int least_width) {
    const auto next_width = [&](int k) { return marked[k] ? width(k) / 2.0 : width(k); };
    for (int k = 0; k < spans(); ++k) marked[k] = marked[k] && width(k) >= 2 * least_width;
    for (int k = 0; k < spans(); ++k) {
      const double beside =
          std::min(next_width((k + 1) % spans()), next_width((k + spans() - 1) % spans()));
      marked[k] = marked[k] || width(k) > 3 * beside;
    }
    std::vector<int> starts;
    for (int k = 0; k < spans(); ++k) {
      starts.push_back(starts_[k]);
      if (marked[k]) starts.push_back(starts_[k] + width(k) / 2);
    }
    starts.push_back(run_.size());
    return std::exchange(starts_, starts).size() < starts.size();
  }

  const Run& run_;
  std::vector<int> starts_;
  Spline spline_;
  std::vector<double> misses_;
};

// The point between two that is furthest from their chord, unless it is within a few spacings.
std::optional<int> corner_between(const Run& run, int from, int to, double spacings = 1.4) {
  std::optional<int> corner;
  double furthest = spacings * run.spacing();
  for (int i = from + 1; i < to; ++i) {
    const double distance = std::abs(offset_from_line(run.at(i), run.at(from), run.at(to)));
    if (distance <= furthest) continue;
    furthest = distance;
    corner = i;
  }
  return corner;
}

// By the method of Douglas and Peucker. The last is the first, one lap on. Empty if over `most`.
std::vector<int> corners_of(const Run& run, int most) {
  const int first = corner_between(run, 0, run.size()).value_or(0);
  std::vector<int> corners{first, first + run.size()};
  for (std::size_t k = 0; k + 1 < corners.size();) {
    if (std::ssize(corners) / 2 > most) return {};
    if (const auto corner = corner_between(run, corners[k], corners[k + 1])) {
      corners.insert(corners.begin() + static_cast<std::ptrdiff_t>(k) + 1, *corner);
    } else {
      ++k;
    }
  }
  // Any point of an edge that is parallel to the chord may have been the furthest.
  for (auto corner = corners.begin() + 1; corner + 1 < corners.end();)
    corner = corner_between(run, corner[-1], corner[1], 2.2) ? corner + 1 : corners.erase(corner);
  return corners;
}

struct FittedLine {
  Point center;
  Point direction;
};

// The mean of z² about the centre points at twice the angle of the principal axis.
FittedLine line_along(const Run& run, int from, int to) {
  Point center = 0;
  for (int i = from; i <= to; ++i) center += run.at(i) / (to - from + 1.0);
  Point moment = 0;
  for (int i = from; i <= to; ++i) moment += (run.at(i) - center) * (run.at(i) - center);
  const Point axis = std::polar(1.0, std::arg(moment) / 2);
  return {center, dot(axis, run.at(to) - run.at(from)) < 0 ? -axis : axis};
}

// A gentle bend of few pixels passes for a polygon too, so one with blunt corners must be far
// simpler than the spline.
std::optional<FittedTrace> fit_polygon(const Run& run, int knots) {
  const std::vector<int> corners = corners_of(run, knots);
  const int count = static_cast<int>(corners.size()) - 1;
  if (count < 3) return std::nullopt;
  std::vector<FittedLine> lines;
  std::vector<double> misses(run.size());
  for (int k = 0; k < count; ++k) {
    const int width = corners[k + 1] - corners[k];
    if (width < 3) return std::nullopt;
    const int blunted = std::clamp(width / 4, 1, 3);  // Pixels cut a corner off.
    const int from = corners[k] + blunted;
    const int to = corners[k + 1] - blunted;
    const auto [center, direction] = lines.emplace_back(line_along(run, from, to));
    for (int i = from; i <= to; ++i) misses[run.wrapped(i)] = cross(run.at(i) - center, direction);
  }
  for (int i = 0; i < run.size(); ++i) {
    if (run.strays(misses, i)) return std::nullopt;
  }
  Polygon polygon;
  for (int k = 0; k < count; ++k) {
    const auto& [a, u] = lines[(k + count - 1) % count];
    const auto& [b, v] = lines[k];
    const Point vertex = a + u * (cross(b - a, v) / cross(u, v));
    const double turn = std::abs(angle(u, v));
    // The blunter or the sharper a corner, the less its pixels say about its place.
    const bool near = length(vertex - run.at(corners[k])) * std::sin(turn) < 2 * run.spacing();
    if (!near || (turn < 0.3 * kPi && 3 * count > knots)) return std::nullopt;
    polygon.vertices.push_back({.point = vertex});
  }
  const Loop loop(edges_of(polygon, 0), 0);
  for (int i = 0; i < run.size(); ++i) misses[i] = loop.height_above(run.at(i));
  return FittedTrace{polygon, largest_miss(misses)};
}

// One curve's fit, which can be tightened.
class TraceFit {
 public:
  explicit TraceFit(const PixelTrace& trace)
      : label_(trace.label),
        run_(std::get<Spline>(canonical(trace.points, label_)).points, trace.tolerance) {
    const FittedTrace smooth = spline_.fit();
    const auto knots = static_cast<int>(std::get<Spline>(smooth.curve).points.size());
    accept(fit_polygon(run_, knots).value_or(smooth));
  }

  const FittedTrace& result() const { return result_; }

  // Tightens both where they meet, if they do, since a neck, a slit or a wall may be thinner than
  // the allowance. `other` may be this.
  bool part_from(TraceFit& other) {
    const auto contact = find_contact(*loop_, *other.loop_, 1e-3 * run_.spacing());
    if (!contact) return false;
    const bool moved = tighten(*contact);
    if (other.tighten(*contact) || moved) return true;
    throw Error(
        Fault::kGeometry,
        "{} has details as fine as its pixels at {}; smooth the image there, or scale it up",
        label_, to_string(*contact));
  }

 private:
  bool tighten(Point place) {
    if (!spline_.pin(place) && std::holds_alternative<Spline>(result_.curve)) return false;
    accept(spline_.fit());
    return true;
  }

  void accept(FittedTrace fitted) {
    result_ = std::move(fitted);
    loop_ = std::make_unique<Loop>(edges_of(canonical(result_.curve, label_), 0), 0);
  }

  std::string label_;
  Run run_;
  SplineFit spline_{run_};
  FittedTrace result_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace

std::vector<FittedTrace> fit_apart(std::span<const PixelTrace> traces) {
  std::deque<TraceFit> fits;  // They cannot be moved.
  for (const PixelTrace& trace : traces) {
    if (!(trace.tolerance > 0) || std::isinf(trace.tolerance)) {
      throw Error(Fault::kGeometry, "{} has the tolerance {}; it must be positive and finite",
                  trace.label, trace.tolerance);
    }
    fits.emplace_back(trace);
  }
  for (int contacts = 0, before = -1; std::exchange(before, contacts) < contacts;) {
    for (std::size_t i = 0; i < fits.size(); ++i) {
      for (std::size_t j = 0; j <= i && contacts < kMostContacts; ++j)
        contacts += fits[i].part_from(fits[j]) ? 1 : 0;
    }
  }
  std::vector<FittedTrace> results(fits.size());
  std::ranges::transform(fits, results.begin(), &TraceFit::result);
  return results;
}

}  // namespace dtn
