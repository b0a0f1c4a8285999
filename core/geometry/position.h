// Points, vectors and boxes of space. In the plane, z is 0.
#pragma once

#include <Eigen/Geometry>
#include <span>
#include <vector>

#include "core/geometry/point.h"

namespace dtn {

using Position = Eigen::Vector3d;
using Bounds = Eigen::AlignedBox3d;

inline Point to_point(const Position& position) { return {position.x(), position.y()}; }
inline Position to_position(Point point, double z = 0) { return {point.real(), point.imag(), z}; }
inline Bounds to_bounds(const Box& box) { return {to_position(box.low), to_position(box.high)}; }

inline std::vector<Point> to_points(std::span<const Position> positions) {
  std::vector<Point> points(positions.size());
  std::ranges::transform(positions, points.begin(), to_point);
  return points;
}

inline std::vector<Position> to_positions(std::span<const Point> points) {
  std::vector<Position> positions(points.size());
  std::ranges::transform(points, positions.begin(), [](Point one) { return to_position(one); });
  return positions;
}

inline Bounds bounds_around(const Position& center, double margin = 0) {
  return {center.array() - margin, center.array() + margin};
}

// The share of the way from a to b at which the segment is nearest to p.
inline double nearest_share(const Position& p, const Position& a, const Position& b) {
  return std::clamp((p - a).dot(b - a) / (b - a).squaredNorm(), 0.0, 1.0);
}

inline std::string to_string(const Position& p, int dimension) {
  if (dimension == 2) return to_string(to_point(p));
  return fmt::format("({:.9g}, {:.9g}, {:.9g})", p.x() + 0.0, p.y() + 0.0, p.z() + 0.0);
}

}  // namespace dtn
