#include "core/geometry/domain.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "core/geometry/contact.h"
#include "core/geometry/pixels.h"

namespace dtn {
namespace {

// Loops closer than this, relative to the diameter, touch.
constexpr double kContactGap = 1e-11;

// Subtracting this from any coordinate in the box is exact, by Sterbenz's lemma.
Point exact_origin(const Box& box) {
  const auto shift = [&](double center) {
    return std::abs(center) > 2 * box.diagonal() ? center : 0.0;
  };
  return {shift(box.center().real()), shift(box.center().imag())};
}

// How far the loop reaches in a direction.
double reach(const Loop& loop, Point direction) {
  double best = -kInfinity;
  for (const Chord& chord : loop.chords()) {
    const auto slope = [&](double t) { return dot(chord.edge->at(t).velocity, direction); };
    double low = chord.t0;
    double high = chord.t1;
    if (chord.bend > 0 && slope(low) > 0 && slope(high) < 0) {
      for (int i = 0; i < 30; ++i) (slope((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
    }
    best = std::max(best, dot(chord.edge->at(low).point, direction));
  }
  return best;
}

}  // namespace

Domain::Domain(const Shape& shape) {
  if (shape.holes.size() > kMaxHoles) {
    throw Error(Fault::kLimit, "the domain has {} holes; the limit is {}", shape.holes.size(),
                kMaxHoles);
  }
  std::vector<std::string> labels{"the outline"};
  shape_.outer = canonical(shape.outer, labels.front());
  origin_ = exact_origin(rough_bounds(shape_.outer));
  loops_.emplace_back(edges_of(shape_.outer, origin_), 0);
  measure();

  // Holes are sorted, but messages keep the user's numbering.
  std::vector<std::pair<Curve, std::string>> holes;
  for (const Curve& hole : shape.holes) {
    const std::string label = fmt::format("hole {}", holes.size() + 1);
    holes.emplace_back(canonical(hole, label), label);
  }
  std::ranges::sort(holes, {}, [](const auto& hole) { return signature(hole.first); });
  for (const auto& [hole, label] : holes) {
    loops_.emplace_back(edges_of(reversed(hole), origin_), static_cast<int>(loops_.size()));
    require_within_reach(to_bounds(loops_.back().box()), label);
    shape_.holes.push_back(hole);
    labels.push_back(label);
  }
  require_loops_apart(labels);
  require_holes_inside(labels);
}

void Domain::measure() {
  const Loop& outer = loops_.front();
  bounds_ = {.low = {-reach(outer, -1), -reach(outer, {0, -1})},
             .high = {reach(outer, 1), reach(outer, {0, 1})}};
  // The greatest width in these directions is within 0.5% of the diameter.
  constexpr int kDirections = 16;
  for (int k = 0; k < kDirections; ++k) {
    const Point direction = std::polar(1.0, kPi * k / kDirections);
    diameter_ = std::max(diameter_, reach(outer, direction) + reach(outer, -direction));
  }
}

void Domain::require_loops_apart(std::span<const std::string> labels) const {
  const double gap = kContactGap * diameter_ + resolution();
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    for (const Chord& chord : loops_[i].chords()) {
      if (chord.length() < 1e-13 * diameter_ || (chord.bend > 0 && chord.t1 - chord.t0 < 1e-7)) {
        throw Error(Fault::kGeometry, "{} has a cusp or a vanishingly small feature at {}",
                    labels[i], describe(chord.from));
      }
    }
    if (const auto point = find_contact(loops_[i], loops_[i], gap)) {
      throw Error(Fault::kGeometry,
                  "{} crosses or touches itself at {}; list its points in order along the curve, "
                  "and give a noisy trace with --smooth",
                  labels[i], describe(*point));
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (const auto point = find_contact(loops_[i], loops_[j], gap)) {
        throw Error(Fault::kGeometry, "{} crosses or touches {} at {}; leave a gap between them",
                    labels[i], labels[j], describe(*point));
      }
    }
  }
}

// No loops meet, so one point of a hole speaks for all of it.
void Domain::require_holes_inside(std::span<const std::string> labels) const {
  for (std::size_t i = 1; i < loops_.size(); ++i) {
    const Point point = loops_[i].chords().front().from;
    for (std::size_t j = 0; j < loops_.size(); ++j) {
      if (j != i && loops_[j].height_above(point) > 0) {
        throw Error(Fault::kGeometry, "{}, through {}, lies {} {}", labels[i], describe(point),
                    j == 0 ? "outside" : "inside", labels[j]);
      }
    }
  }
}

double Domain::perimeter() const {
  double sum = 0;
  for (const Loop& loop : loops_) sum += loop.length();
  return sum;
}

Projection Domain::nearest(Point point) const {
  Projection best;
  for (const Loop& loop : loops_) loop.approach(point, best);
  return best;
}

std::size_t Domain::bytes() const {
  std::size_t total = 0;
  for (const Loop& loop : loops_) {
    total += loop.chords().size_bytes() + loop.tree().size_bytes() +
             loop.joints().size() * (sizeof(Joint) + sizeof(Edge) + sizeof(Vertex));
  }
  return total;
}

const Domain& as_plane(const Body& body, std::string_view what) {
  if (const auto* domain = dynamic_cast<const Domain*>(&body)) return *domain;
  throw Error(Fault::kOptions, "{} needs a two-dimensional body, and this one is a solid", what);
}

double square_side(const Domain& domain) {
  const Point extent = domain.bounds().high - domain.bounds().low;
  return std::max(extent.real(), extent.imag());
}

std::vector<Point> pixel_centers(const Domain& domain, int count) {
  return to_points(Pixels(domain, count).centers());
}

}  // namespace dtn
