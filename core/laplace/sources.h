// The harmonic functions from which every solution is built: a constant, point charges outside
// the domain, and a line source at each point where solutions are singular.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

// Dipoles spread along the segment from `root`, on the boundary, to `tip`, outside the domain.
// With w = (z - root) / (z - tip), the power w^β is the potential of such a line, and it behaves
// like r^β at the root. A few of them do the work of dozens of clustered point sources.
struct LineSource {
  // The real and imaginary parts of w^(β + j) (ln w)^logs, for j = 0 … count - 1.
  struct Family {
    double exponent = 1;
    int count = 1;
    int logs = 0;
  };

  Point root;
  Point tip;
  bool jump = false;  // Adds arg w, which steps from one value to another at the root.
  std::vector<Family> families;

  Index size() const;
};

inline constexpr Index kTargetBlock = 256;

// Where to evaluate. With `directions`, one for each point, the derivative along it is meant. With
// `levels` too, that many times the value is added, as in a Robin condition.
struct Targets {
  std::span<const Point> points;
  std::span<const Point> directions = {};
  std::span<const double> levels = {};

  Index size() const { return std::ssize(points); }
  bool derivative() const { return !directions.empty(); }
  // Up to kTargetBlock of them.
  Targets block(Index first) const {
    const Index count = std::min(kTargetBlock, size() - first);
    const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, count); };
    return {.points = part(points), .directions = part(directions), .levels = part(levels)};
  }
};

// Targets that own their lists.
struct TargetList {
  std::vector<Point> points;
  std::vector<Point> directions;
  std::vector<double> levels;

  static TargetList chosen(const Targets& all, std::span<const Index> indices);
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Targets() const { return {points, directions, levels}; }
};

// Columns come in this order: the constant, the charges, then each line source with its jump first.
struct Sources {
  double scale = 1;  // The distance at which a charge's potential is zero.
  std::vector<Point> charges;
  std::vector<LineSource> lines;

  Index size() const;
  // A row for each target and a column for each function.
  Matrix rows(const Targets& targets) const;
  // The columns of finite energy, which is all but the jumps.
  std::vector<Index> continuous_columns() const;
};

}  // namespace dtn
