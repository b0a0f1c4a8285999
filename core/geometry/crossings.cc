#include "core/geometry/crossings.h"

namespace dtn {
namespace {

// Where `holds` changes between the ends.
double bisect(double low, double high, const auto& holds) {
  const bool at_low = holds(low);
  for (int i = 0; i < 50; ++i) (holds((low + high) / 2) == at_low ? low : high) = (low + high) / 2;
  return low;
}

class CrossingSearch {
 public:
  CrossingSearch(const Loop& loop, Point from, Point to)
      : loop_(loop), from_(from), direction_(to - from) {
    box_.include(from, 1e-6 * length(direction_));
    box_.include(to, 1e-6 * length(direction_));
  }

  void visit(const Loop::Branch& branch, std::vector<Crossing>& found) const {
    if (branch.box.distance(box_) > 0) return;
    if (branch.leaf()) return visit(branch.begin, found);
    visit(loop_.tree()[branch.left], found);
    visit(loop_.tree()[branch.right], found);
  }

 private:
  // A chord bends so little that it turns back towards the line at most once.
  void visit(int index, std::vector<Crossing>& found) const {
    const Chord& chord = loop_.chords()[index];
    const auto left = [&](double t) {
      return cross(direction_, chord.edge->at(t).point - from_) > 0;
    };
    const auto leaving = [&](double t) {
      return cross(direction_, chord.edge->at(t).velocity) > 0;
    };
    const double turn =
        leaving(chord.t0) == leaving(chord.t1) ? chord.t1 : bisect(chord.t0, chord.t1, leaving);
    for (const auto& [low, high] : {std::pair(chord.t0, turn), std::pair(turn, chord.t1)}) {
      if (left(low) == left(high)) continue;
      const double t = bisect(low, high, left);
      const double along = dot(chord.edge->at(t).point - from_, direction_) / std::norm(direction_);
      if (along >= 0 && along <= 1)
        found.push_back({along, loop_.start_of(index) + chord.edge->arc_length(chord.t0, t)});
    }
  }

  const Loop& loop_;
  Point from_;
  Point direction_;
  Box box_;
};

}  // namespace

std::vector<Crossing> find_crossings(const Loop& loop, Point from, Point to) {
  std::vector<Crossing> found;
  CrossingSearch(loop, from, to).visit(loop.tree().front(), found);
  return found;
}

}  // namespace dtn
