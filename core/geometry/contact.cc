#include "core/geometry/contact.h"

#include <array>

namespace dtn {
namespace {

struct Approach {
  double distance = kInfinity;
  Point point;
};

Approach between_segments(const Chord& a, const Chord& b) {
  const auto side = [](const Chord& of, Point p) { return cross(of.to - of.from, p - of.from); };
  const double before = side(b, a.from);
  const double after = side(b, a.to);
  // Between chords on one line, the signs are those of rounding errors.
  const bool transversal = std::abs(before - after) > 1e-13 * a.length() * b.length();
  if (transversal && before * after < 0 && side(a, b.from) * side(a, b.to) < 0) {
    return {.distance = 0, .point = a.from + (a.to - a.from) * before / (before - after)};
  }
  const auto from_end = [](Point end, const Chord& other) {
    return Approach{.distance = distance_to_segment(end, other.from, other.to), .point = end};
  };
  return std::ranges::min(
      std::array{from_end(a.from, b), from_end(a.to, b), from_end(b.from, a), from_end(b.to, a)},
      {}, &Approach::distance);
}

class ContactSearch {
 public:
  ContactSearch(const Loop& first, const Loop& second, double gap)
      : first_(first), second_(second), gap_(gap) {}

  std::optional<Point> branches(int i, int j) const {
    const Loop::Branch& a = first_.tree()[i];
    const Loop::Branch& b = second_.tree()[j];
    const bool same_loop = &first_ == &second_;
    if (same_loop && a.begin >= b.end - 1) return std::nullopt;  // Each pair once.
    if (a.box.distance(b.box) > gap_) return std::nullopt;
    if (a.leaf() && b.leaf()) {
      const Chord& early = first_.chords()[a.begin];
      const Chord& late = second_.chords()[b.begin];
      if (same_loop && a.end == b.begin) return consecutive(early, late);
      if (same_loop && a.begin == 0 && b.end == first_.tree()[0].end) {
        return consecutive(late, early);
      }
      return apart(early, late);
    }
    const bool split_first = a.end - a.begin > b.end - b.begin;
    if (auto point = split_first ? branches(a.left, j) : branches(i, b.left)) return point;
    return split_first ? branches(a.right, j) : branches(i, b.right);
  }

 private:
  std::optional<Point> apart(const Chord& a, const Chord& b) const {
    const Approach approach = between_segments(a, b);
    const double slack = a.sag() + b.sag();
    if (approach.distance - slack > gap_) return std::nullopt;
    const auto& [finer, coarser] = a.sag() < b.sag() ? std::pair(a, b) : std::pair(b, a);
    // Far from the origin, rounding alone may keep the sag above the gap.
    if (slack <= gap_ || !coarser.has_halves()) return approach.point;
    if (auto point = apart(coarser.first_half(), finer)) return point;
    return apart(coarser.second_half(), finer);
  }

  // `a` ends where `b` begins, which is no contact.
  std::optional<Point> consecutive(const Chord& a, const Chord& b) const {
    const double opening = std::abs(angle(a.from - a.to, b.to - b.from));
    const double shorter = std::min(a.length(), b.length());
    if ((opening - a.bend - b.bend) * shorter > gap_ || opening > 1) return std::nullopt;
    if (a.bend + b.bend == 0) return b.from;  // One straight edge doubles back along the other.
    // The two sides of a cusp come ever closer; stop before that looks like contact.
    if (a.sag() + b.sag() < 1e3 * gap_) return std::nullopt;
    if (!a.has_halves() || !b.has_halves()) return std::nullopt;
    if (a.length() > b.length()) {
      if (auto point = apart(a.first_half(), b)) return point;
      return consecutive(a.second_half(), b);
    }
    if (auto point = apart(a, b.second_half())) return point;
    return consecutive(a, b.first_half());
  }

  const Loop& first_;
  const Loop& second_;
  double gap_;
};

}  // namespace

std::optional<Point> find_contact(const Loop& first, const Loop& second, double gap) {
  return ContactSearch(first, second, gap).branches(0, 0);
}

}  // namespace dtn
