// One closed component of a boundary, travelled with the domain on its left and addressed by arc
// length. Immutable, and so safe to share between threads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry/edge.h"

namespace dtn {

// A point of the boundary.
struct Place {
  int loop = 0;
  double s = 0;  // Arc length from the loop's start.
  Point point;
  Point normal;  // Points out of the domain.
};

// The place nearest to some point.
struct Projection {
  Place place;
  double height = kInfinity;  // The point's distance from it: negative inside the domain.
};

// Where two edges meet.
struct Joint {
  enum class Kind : std::uint8_t {
    kCorner,   // The tangent jumps.
    kTangent,  // A vertex at which the tangent is continuous; the curvature may jump.
    kKnot,     // A spline's knot, at which the third derivative jumps.
  };
  Kind kind = Kind::kCorner;
  Place place;      // Its normal bisects the corner.
  double turn = 0;  // π minus the interior angle: negative where the corner is re-entrant.
  double shorter_edge = 0;
  // How far from smooth it is: the jump that `kind` names, made dimensionless by the shorter edge.
  double roughness = 0;
  bool curved = false;  // Whether either edge is.
};

// A stretch of an edge that turns so little that its chord can stand in for it in searches.
struct Chord {
  const Edge* edge = nullptr;
  double t0 = 0;
  double t1 = 1;
  Point from;
  Point to;
  double bend = 0;  // The largest angle between the chord and the edge's tangent.

  Chord(const Edge& of, double start, double end);
  double length() const { return dtn::length(to - from); }
  double sag() const { return length() * bend / 2; }  // Bounds the edge's distance from the chord.
  bool has_halves() const { return t1 - t0 > kEpsilon; }
  Chord first_half() const { return {*edge, t0, (t0 + t1) / 2}; }
  Chord second_half() const { return {*edge, (t0 + t1) / 2, t1}; }
};

class Loop {
 public:
  // A node of the search tree. It bounds chords [begin, end).
  struct Branch {
    Box box;
    int begin = 0;
    int end = 0;
    int left = 0;
    int right = 0;
    bool leaf() const { return end - begin == 1; }
  };

  Loop(std::vector<Edge> edges, int index);
  // Chords point into the edges, which a move keeps in place and a copy would not.
  Loop(Loop&&) = default;
  Loop& operator=(Loop&&) = default;

  double length() const { return starts_.back(); }
  // Takes any s, modulo the length.
  Place at(double s) const;
  double wrapped(double s) const { return s - length() * std::floor(s / length()); }
  // Replaces `best` if this loop passes nearer to `point`.
  void approach(Point point, Projection& best) const;
  // The point's distance from this loop: negative on its left.
  double height_above(Point point) const {
    Projection projection;
    approach(point, projection);
    return projection.height;
  }

  // In the order of travel; the first is at s = 0. Empty for a circle, ellipse or Fourier curve.
  std::span<const Joint> joints() const { return joints_; }
  std::span<const Chord> chords() const { return chords_; }
  // The arc length at which a chord starts; one past the last gives the loop's length.
  double start_of(int chord) const { return starts_[chord]; }
  // A little more than it spans.
  const Box& box() const { return tree_.front().box; }
  // The root comes first.
  std::span<const Branch> tree() const { return tree_; }

 private:
  void add_chords(const Chord& chord, int depth);
  void add_joints(std::span<const int> first_chords);
  int add_branch(int begin, int end);
  void approach_branch(const Branch& branch, Point point, Projection& best) const;
  void approach_chord(int index, Point point, Projection& best) const;
  Place place(double s, const Edge::Jet& jet) const;

  int index_;
  std::vector<Edge> edges_;
  std::vector<Chord> chords_;
  std::vector<double> starts_{0};  // The arc length at each chord's start, then the total.
  std::vector<Joint> joints_;
  std::vector<Branch> tree_;
};

}  // namespace dtn
