#include "core/cells/tracer.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace dtn {
namespace {

// In barycentric coordinates. Nearer than the first, a curve and a vertex or an edge are taken to
// meet. Within the second, a vertex that bounds no material moves onto the curve.
constexpr double kSnap = 1e-4;
constexpr double kFreeReach = 0.35;
constexpr double kMostTurn = 0.7;
constexpr int kMostIdleSteps = 1000;

// How far the loop runs from s before it has turned by kMostTurn, or reaches `stop`.
double reach(const Loop& loop, double s, double stop) {
  const Point normal = loop.at(s + 1e-9 * (stop - s)).normal;
  const int count = static_cast<int>(loop.chords().size());
  const double lap = s - loop.wrapped(s);
  const int first = *std::ranges::partition_point(std::views::iota(0, count + 1), [&](int chord) {
    return chord < count && lap + loop.start_of(chord) <= s;
  });
  for (int next = first;; ++next) {
    const int laps = next / count;
    const double start = lap + laps * loop.length() + loop.start_of(next % count);
    if (start >= stop - 1e-12 * loop.length()) return stop;
    const Chord& chord = loop.chords()[next % count];
    if (start > s && std::abs(angle(normal, turned_right(chord.to - chord.from))) > kMostTurn)
      return start;
  }
}

// Where f, which is positive at `low` and negative at `high`, is about zero: the Illinois method.
double root_of(const std::function<double(double)>& f, double low, double high) {
  double f_low = f(low);
  double f_high = f(high);
  for (int step = 0; step < 50 && std::abs(f_high) > kSnap * kSnap; ++step) {
    const double next = high - f_high * (high - low) / (f_high - f_low);
    const double f_next = f(next);
    if ((f_next < 0) == (f_high < 0)) {
      f_low /= 2;
    } else {
      low = high;
      f_low = f_high;
    }
    high = next;
    f_high = f_next;
  }
  return high;
}

}  // namespace

Tracer::Tracer(Simplices grid, const Domain& domain)
    : grid_(std::move(grid)), domain_(domain), on_curve_(grid_.vertices().size()) {}

std::span<const Trace> Tracer::traces(int a, int b) const {
  if (!on_curve_[a] || !on_curve_[b]) return {};
  const auto found = traces_.find(edge_key(a, b));
  return found == traces_.end() ? std::span<const Trace>() : found->second;
}

std::array<int, 3> Tracer::from_corner(int cell, int vertex) const {
  const std::span<const int> corners = grid_.corners(cell);
  const int k = corners[0] == vertex ? 0 : corners[1] == vertex ? 1 : 2;
  return {vertex, corners[(k + 1) % 3], corners[(k + 2) % 3]};
}

int Tracer::left_of(int a, int b) const {
  for (const int cell : grid_.star(a)) {
    if (from_corner(cell, a)[1] == b) return cell;
  }
  return -1;
}

std::array<double, 3> Tracer::weights(const std::array<int, 3>& corners, Point target) const {
  const Point a = point(corners[0]);
  const Point b = point(corners[1]) - a;
  const Point c = point(corners[2]) - a;
  const double of_b = cross(target - a, c) / cross(b, c);
  const double of_c = cross(b, target - a) / cross(b, c);
  return {1 - of_b - of_c, of_b, of_c};
}

int Tracer::cell_towards(int vertex, Point target) const {
  std::pair<double, int> best{-1e-7 * length(target - point(vertex)), -1};
  const Point heading = target - point(vertex);
  for (const int cell : grid_.star(vertex)) {
    const auto [a, b, c] = from_corner(cell, vertex);
    const Point right = unit(point(b) - point(a));
    const Point left = unit(point(c) - point(a));
    if (dot(heading, right + left) < 0) continue;
    best = std::max(best, {std::min(cross(right, heading), cross(heading, left)), cell});
  }
  return best.second;
}

bool Tracer::is_free(int vertex) const {
  const std::span<const int> star = grid_.star(vertex);
  int rim = 0;  // Around an inner vertex, each neighbour ends one cell and starts the next.
  for (const int cell : star) {
    if (grid_.cells()[cell].owner != grid_.cells()[star.front()].owner) return false;
    rim ^= from_corner(cell, vertex)[1] ^ from_corner(cell, vertex)[2];
  }
  return rim == 0;
}

bool Tracer::try_move(int vertex, Point target) {
  const auto keeps_room = [&](int cell) {
    return weights(from_corner(cell, vertex), target)[0] > 0.3;
  };
  if (on_curve_[vertex] || !std::ranges::all_of(grid_.star(vertex), keeps_room)) return false;
  grid_.move(vertex, to_position(target));
  return true;
}

int Tracer::split(int a, int b, double share) {
  const int middle = grid_.split_edge(a, b, to_position(point(a) + share * (point(b) - point(a))));
  on_curve_.push_back(false);
  const auto node = traces_.extract(edge_key(a, b));
  if (!node) return middle;
  for (const auto& [curve, s] : node.mapped()) {
    const Step from{a, s.at(a < b ? 0 : 1)};
    const Step to{b, s.at(a < b ? 1 : 0)};
    const Step between{middle, std::lerp(from.s, to.s, share)};
    try_move(middle, loop(curve).at(between.s).point);
    on_curve_[middle] = true;
    mark(curve, from, between);
    mark(curve, between, to);
  }
  return middle;
}

// The target is in the cell, or a hair outside.
int Tracer::place(int cell, Point target) {
  const std::array corners = from_corner(cell, grid_.corners(cell)[0]);
  const std::array shares = weights(corners, target);
  const auto most = std::ranges::max_element(shares) - shares.begin();
  const auto least = std::ranges::min_element(shares) - shares.begin();
  int vertex = corners.at(most);
  const double gap = std::abs(shares.at((most + 1) % 3)) + std::abs(shares.at((most + 2) % 3));
  if (gap < 2 * kSnap) {
    try_move(vertex, target);
  } else if (gap < kFreeReach && is_free(vertex) && try_move(vertex, target)) {
    // The vertex has come to the curve.
  } else if (shares.at(least) < kSnap) {
    const int a = corners.at((least + 1) % 3);
    const int b = corners.at((least + 2) % 3);
    const double share =
        dot(target - point(a), point(b) - point(a)) / std::norm(point(b) - point(a));
    vertex = split(a, b, std::clamp(share, kSnap, 1 - kSnap));
    try_move(vertex, target);
  } else {
    vertex = grid_.split_cell(cell, to_position(target));
    on_curve_.push_back(false);
  }
  on_curve_[vertex] = true;
  return vertex;
}

int Tracer::enter(Point target) {
  std::pair<double, int> best{-kSnap, -1};
  for (int cell = 0; cell < std::ssize(grid_.cells()); ++cell) {
    const std::array corners = from_corner(cell, grid_.corners(cell)[0]);
    best = std::max(best, {std::ranges::min(weights(corners, target)), cell});
  }
  return best.second < 0 ? -1 : place(best.second, target);
}

// Follows the curve through one cell, and no further than `ahead`.
Tracer::Step Tracer::advance(Step from, double ahead, const std::function<Point(double)>& curve) {
  for (int tries = 0;; ++tries) {
    const Point target = curve(ahead);
    const int cell = cell_towards(from.vertex, target);
    if (cell < 0) return {.s = from.s};
    const std::array corners = from_corner(cell, from.vertex);
    const auto nearness = [&](double s) { return weights(corners, curve(s))[0]; };
    const double beyond = weights(corners, target)[0];
    if (beyond >= -kSnap) return {place(cell, target), ahead};
    if (tries < 8 && nearness(from.s) > 0) {
      ahead = root_of(nearness, from.s, ahead);
      continue;
    }
    // The vertex is off the curve by more than its cell is wide, so a chord leads back to it.
    return {place(cell, point(from.vertex) + (target - point(from.vertex)) / (1 - beyond)), from.s};
  }
}

void Tracer::mark(int curve, Step from, Step to) {
  if (from.vertex < 0 || to.vertex < 0 || from.vertex == to.vertex) return;
  if (from.vertex > to.vertex) std::swap(from, to);
  traces_[edge_key(from.vertex, to.vertex)].push_back({curve, {from.s, to.s}});
}

int Tracer::trace(const Loop& loop, std::vector<double> stops) {
  const int curve = static_cast<int>(loops_.size());
  loops_.push_back(&loop);
  for (const Joint& joint : loop.joints()) {
    if (joint.kind != Joint::Kind::kKnot) stops.push_back(joint.place.s);
  }
  for (double& stop : stops) stop = loop.wrapped(stop);
  std::ranges::sort(stops);
  if (stops.empty()) stops = {0};
  const double end = stops.emplace_back(stops.front() + loop.length());

  const Step first{enter(loop.at(stops.front()).point), stops.front()};
  const auto along = [&](double s) {
    return s == end && first.vertex >= 0 ? point(first.vertex) : loop.at(s).point;
  };
  // Outside the grid. A step may reach this far into the body unseen.
  const double least_step = 1e-7 * std::min(loop.length(), domain_.perimeter());
  Step at = first;
  int idle = 0;
  for (const double stop : stops) {
    while (at.s < stop) {
      Step next;
      if (at.vertex >= 0) {
        next = advance(at, reach(loop, at.s, stop), along);
      } else if (curve < std::ssize(domain_.loops())) {
        throw Error(Fault::kData, "the mesh does not cover the body near {}",
                    domain_.describe(along(at.s)));
      } else {
        const double height = domain_.nearest(along(at.s)).height;
        next.s = std::min(stop, at.s + 0.7 * std::abs(height) + least_step);
        next.vertex = enter(along(next.s));
      }
      idle = next.s > at.s ? 0 : idle + 1;
      if (idle == kMostIdleSteps) {
        throw Error(Fault::kAccuracy, "the outlines near {} are too fine to follow",
                    domain_.describe(along(at.s)));
      }
      mark(curve, at, next);
      at = next;
    }
  }
  mark(curve, at, {first.vertex, end});
  return curve;
}

void Tracer::flip_edges() {
  std::vector<std::array<int, 2>> open;
  for (int cell = 0; cell < std::ssize(grid_.cells()); ++cell) {
    const auto [a, b, c] = from_corner(cell, grid_.corners(cell)[0]);
    if (on_curve_[a] || on_curve_[b] || on_curve_[c])
      open.insert(open.end(), {{a, b}, {b, c}, {c, a}});
  }
  const auto cotangent = [&](int apex, int a, int b) {
    return dot(point(a) - point(apex), point(b) - point(apex)) /
           cross(point(a) - point(apex), point(b) - point(apex));
  };
  while (!open.empty()) {
    const auto [a, b] = open.back();
    open.pop_back();
    const int left = left_of(a, b);
    const int right = left_of(b, a);
    if (left < 0 || right < 0 || grid_.cells()[left].owner != grid_.cells()[right].owner ||
        !traces(a, b).empty())
      continue;
    const int c = from_corner(left, a)[2];
    const int d = from_corner(right, b)[2];
    if (!(cotangent(c, a, b) + cotangent(d, b, a) < -0.05 &&
          cross(point(d) - point(a), point(c) - point(a)) > 0 &&
          cross(point(c) - point(b), point(d) - point(b)) > 0))
      continue;
    grid_.replace_corner(left, b, d);
    grid_.replace_corner(right, a, c);
    open.insert(open.end(), {{a, c}, {c, b}, {b, d}, {d, a}});
  }
}

}  // namespace dtn
