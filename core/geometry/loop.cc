#include "core/geometry/loop.h"

#include <algorithm>
#include <utility>

#include "core/numerics/zeros.h"

namespace dtn {
namespace {

constexpr double kMaxBend = 0.08;
constexpr int kMaxDepth = 30;
// A smaller turn is what rounded coordinates leave of a tangent joint.
constexpr double kFlat = 1e-7;

// The parameter at which the chord's edge passes nearest to `point`.
double nearest_parameter(const Chord& chord, Point point) {
  const auto slope = [&](double t) {
    const Edge::Jet jet = chord.edge->at(t);
    return dot(jet.point - point, jet.velocity);
  };
  const double a = chord.t0;
  const double b = chord.t1;
  const double slope_a = slope(a);
  const double slope_b = slope(b);
  if (slope_a >= 0 && slope_b <= 0) {
    return length(chord.from - point) <= length(chord.to - point) ? a : b;
  }
  if (slope_a >= 0) return a;
  if (slope_b <= 0) return b;
  return zero_between(a, slope_a, b, slope_b, slope);
}

double turn_between(const Chord& before, const Chord& after) {
  const double turn = angle(before.edge->at(1).velocity, after.edge->at(0).velocity);
  if (kPi - std::abs(turn) > kFlat) return turn;
  // At a cusp the tangents cannot tell a left turn from a right one; the edges nearby can.
  const double step = std::min(before.length(), after.length()) / 4;
  const Point behind = before.edge->at(1 - step / length(before.edge->at(1).velocity)).point;
  const Point ahead = after.edge->at(step / length(after.edge->at(0).velocity)).point;
  return std::copysign(turn, cross(after.from - behind, ahead - after.from));
}

// With respect to chord length.
Point third_derivative(const Edge& cubic) {
  return 6.0 * std::get<Edge::Cubic>(cubic.form()).coefficients[3] /
         std::pow(length(cubic.at(1).point - cubic.at(0).point), 3);
}

double arc_curvature(const Edge& arc) {
  return std::get<Edge::Arc>(arc.form()).sweep / arc.arc_length(0, 1);
}

}  // namespace

Chord::Chord(const Edge& of, double start, double end)
    : edge(&of), t0(start), t1(end), from(of.at(start).point), to(of.at(end).point) {
  if (of.straight()) return;
  for (const double t : {start, (start + end) / 2, end}) {
    bend = std::max(bend, std::abs(angle(to - from, of.at(t).velocity)));
  }
}

Loop::Loop(std::vector<Edge> edges, int index) : index_(index), edges_(std::move(edges)) {
  std::vector<int> first_chords;
  for (const Edge& edge : edges_) {
    first_chords.push_back(static_cast<int>(chords_.size()));
    const double parts = edge.parts();
    for (int i = 0; i < edge.parts(); ++i) add_chords(Chord(edge, i / parts, (i + 1) / parts), 0);
  }
  first_chords.push_back(static_cast<int>(chords_.size()));
  if (edges_.size() > 1) add_joints(first_chords);
  add_branch(0, static_cast<int>(chords_.size()));
}

void Loop::add_chords(const Chord& chord, int depth) {
  const Edge& edge = *chord.edge;
  const double middle = (chord.t0 + chord.t1) / 2;
  const double arc = edge.arc_length(chord.t0, chord.t1);
  const double halves = edge.arc_length(chord.t0, middle) + edge.arc_length(middle, chord.t1);
  const bool measured = std::abs(arc - halves) <= 1e-12 * arc || depth > kMaxDepth / 3;
  // The bend of a shorter one is rounding, and its halves would be no straighter.
  const bool distinct = chord.length() > 1e-13 * dtn::length(chord.from);
  if (depth < kMaxDepth && distinct && (chord.bend > kMaxBend || !measured)) {
    add_chords(chord.first_half(), depth + 1);
    add_chords(chord.second_half(), depth + 1);
  } else {
    chords_.push_back(chord);
    starts_.push_back(starts_.back() + arc);
  }
}

void Loop::add_joints(std::span<const int> first_chords) {
  const auto edge_length = [&](std::size_t i) {
    return starts_[first_chords[i + 1]] - starts_[first_chords[i]];
  };
  for (std::size_t i = 0; i < edges_.size(); ++i) {
    const std::size_t previous = (i + edges_.size() - 1) % edges_.size();
    Joint joint{.place = place(starts_[first_chords[i]], edges_[i].at(0)),
                .shorter_edge = std::min(edge_length(previous), edge_length(i)),
                .curved = !edges_[previous].straight() || !edges_[i].straight()};
    const double turn =
        turn_between(chords_[first_chords[previous + 1] - 1], chords_[first_chords[i]]);
    if (std::holds_alternative<Edge::Cubic>(edges_[i].form())) {
      joint.kind = Joint::Kind::kKnot;
      const Point jump = third_derivative(edges_[i]) - third_derivative(edges_[previous]);
      joint.roughness = dtn::length(jump) * joint.shorter_edge * joint.shorter_edge;
    } else if (std::abs(turn) < kFlat) {
      joint.kind = Joint::Kind::kTangent;
      const double jump = arc_curvature(edges_[i]) - arc_curvature(edges_[previous]);
      joint.roughness = std::abs(jump) * joint.shorter_edge;
    } else {
      joint.turn = turn;
      joint.roughness = std::abs(turn);
      joint.place.normal *= std::polar(1.0, -turn / 2);
    }
    joints_.push_back(joint);
  }
}

int Loop::add_branch(int begin, int end) {
  const int index = static_cast<int>(tree_.size());
  tree_.emplace_back();
  Branch branch{.box = {}, .begin = begin, .end = end};
  if (branch.leaf()) {
    branch.box.include(chords_[begin].from, chords_[begin].sag());
    branch.box.include(chords_[begin].to, chords_[begin].sag());
  } else {
    branch.left = add_branch(begin, (begin + end) / 2);
    branch.right = add_branch((begin + end) / 2, end);
    branch.box = tree_[branch.left].box;
    branch.box.include(tree_[branch.right].box.low);
    branch.box.include(tree_[branch.right].box.high);
  }
  tree_[index] = branch;
  return index;
}

Place Loop::place(double s, const Edge::Jet& jet) const {
  return {.loop = index_, .s = s, .point = jet.point, .normal = turned_right(unit(jet.velocity))};
}

Place Loop::at(double s) const {
  s = wrapped(s);
  const auto i = std::upper_bound(starts_.begin() + 1, starts_.end() - 1, s) - starts_.begin() - 1;
  const Chord& chord = chords_[i];
  const double along = s - starts_[i];
  double t = chord.t0 + (chord.t1 - chord.t0) * along / (starts_[i + 1] - starts_[i]);
  const auto speed_at = [&](double where) { return dtn::length(chord.edge->at(where).velocity); };
  double excess = chord.edge->arc_length(chord.t0, t) - along;
  double speed = speed_at(t);
  for (int iteration = 0; iteration < 8; ++iteration) {
    const double step = -excess / speed;
    t += step;
    if (std::abs(excess) < 1e-8 * chord.length()) break;  // Newton's last step squared this.
    const double before = std::exchange(speed, speed_at(t));
    // Over a short step, Simpson's rule is exact to rounding.
    excess = std::abs(step) < 3e-3 * (chord.t1 - chord.t0)
                 ? excess + step * (before + 4 * speed_at(t - step / 2) + speed) / 6
                 : chord.edge->arc_length(chord.t0, t) - along;
  }
  return place(s, chord.edge->at(t));
}

void Loop::approach(Point point, Projection& best) const {
  approach_branch(tree_.front(), point, best);
}

void Loop::approach_branch(const Branch& branch, Point point, Projection& best) const {
  if (branch.box.distance(point) >= std::abs(best.height)) return;
  if (branch.leaf()) {
    approach_chord(branch.begin, point, best);
    return;
  }
  const Branch* near = &tree_[branch.left];
  const Branch* far = &tree_[branch.right];
  if (far->box.distance(point) < near->box.distance(point)) std::swap(near, far);
  approach_branch(*near, point, best);
  approach_branch(*far, point, best);
}

void Loop::approach_chord(int index, Point point, Projection& best) const {
  const Chord& chord = chords_[index];
  const double bound = std::abs(best.height);
  if (distance_to_segment(point, chord.from, chord.to) - chord.sag() >= bound) return;
  const double t = nearest_parameter(chord, point);
  const Edge::Jet jet = chord.edge->at(t);
  const double distance = dtn::length(point - jet.point);
  if (distance >= bound) return;

  best.place = place(wrapped(starts_[index] + chord.edge->arc_length(chord.t0, t)), jet);
  if (!joints_.empty() && (t <= 0 || t >= 1)) {
    best.place = joints_[(chord.edge - edges_.data() + (t >= 1 ? 1 : 0)) % joints_.size()].place;
  }
  best.height = std::copysign(distance, dot(point - best.place.point, best.place.normal));
}

}  // namespace dtn
