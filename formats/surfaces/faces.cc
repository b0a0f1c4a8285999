// Triangulation by ear clipping, as seen along each face's normal.

#include "formats/surfaces/faces.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <span>

#include "formats/failure.h"

namespace dtn::formats {
namespace {

using Eigen::Vector3d;

// For a whole file, since the work grows with the cube of a concave face's corners at worst.
constexpr std::size_t kMostEarTests = 100'000'000;
// The sine of an angle that rounding could have made of a straight one.
constexpr double kStraight = 1e-9;

class EarClipper {
 public:
  EarClipper(const std::string& path, const Faces& faces) : path_(path), faces_(faces) {}

  Matrix run() && {
    for (std::size_t start = 0; const std::size_t size : faces_.sizes) {
      add_face(std::span(faces_.corners).subspan(start, size));
      start += size;
      ++face_;
    }
    return Matrix::Map(triangles_.data(), std::ssize(triangles_) / 3, 3);
  }

 private:
  struct Corner {
    double node = 0;
    Vector3d point;
    std::size_t before = 0;
    std::size_t after = 0;
  };

  Failure failure(std::string_view what) const {
    return Failure("{}: face {} {}", path_, face_ + faces_.first, what);
  }

  Vector3d point_of(double node) const {
    const double row = node - faces_.first;
    const std::size_t count = faces_.coordinates.size() / 3;
    if (!(row >= 0 && row < static_cast<double>(count)) || row != std::floor(row))
      throw failure(fmt::format("names vertex {}, but there are {} vertices, counted from {}", node,
                                count, faces_.first));
    return Vector3d::Map(&faces_.coordinates[3 * static_cast<std::size_t>(row)]);
  }

  // 1 if c is to the left of the line from a to b, -1 if to the right, and 0 if on it.
  int side(const Vector3d& a, const Vector3d& b, const Vector3d& c) const {
    const double area = (b - a).cross(c - a).dot(normal_);
    if (area * area <= kStraight * kStraight * (b - a).squaredNorm() * (c - a).squaredNorm())
      return 0;
    return area > 0 ? 1 : -1;
  }

  bool is_convex(const Corner& corner) const {
    return side(ring_[corner.before].point, corner.point, ring_[corner.after].point) > 0;
  }

  // Only a corner that is not convex can be the first to reach into an ear.
  bool is_ear(const Corner& tip) {
    tests_ += 1 + concave_.size();
    if (tests_ > kMostEarTests)
      throw failure("has too many concave corners; save the surface as triangles");
    const Vector3d& a = ring_[tip.before].point;
    const Vector3d& b = tip.point;
    const Vector3d& c = ring_[tip.after].point;
    return is_convex(tip) && std::ranges::none_of(concave_, [&](const Vector3d& p) {
             return p != a && p != b && p != c && side(a, b, p) >= 0 && side(b, c, p) >= 0 &&
                    side(c, a, p) >= 0;
           });
  }

  void clip(const Corner& tip) {
    triangles_.insert(triangles_.end(), {ring_[tip.before].node, tip.node, ring_[tip.after].node});
    ring_[tip.before].after = tip.after;
    ring_[tip.after].before = tip.before;
  }

  void set_ring(std::span<const double> nodes) {
    ring_.clear();
    for (const double node : nodes) {
      const Vector3d point = point_of(node);
      if (ring_.empty() || point != ring_.back().point) ring_.push_back({node, point});
    }
    if (ring_.size() > 1 && ring_.front().point == ring_.back().point) ring_.pop_back();
    normal_.setZero();
    for (std::size_t k = 0, size = ring_.size(); k < size; ++k) {
      ring_[k].before = (k + size - 1) % size;
      ring_[k].after = (k + 1) % size;
      normal_ +=
          (ring_[k].point - ring_[0].point).cross(ring_[ring_[k].after].point - ring_[0].point);
    }
    normal_.normalize();
    concave_.clear();
    for (const Corner& corner : ring_) {
      if (!is_convex(corner)) concave_.push_back(corner.point);
    }
  }

  void add_face(std::span<const double> nodes) {
    if (nodes.size() < 3) throw failure("has fewer than three corners");
    set_ring(nodes);
    if (ring_.size() < 3) return;  // Its corners coincide, and it covers nothing.
    std::size_t tip = 1;
    for (std::size_t left = ring_.size(); left > 3; --left) {
      for (std::size_t tried = 0; !is_ear(ring_[tip]); tip = ring_[tip].after) {
        if (++tried == left) throw failure("crosses itself, or has no area");
      }
      clip(ring_[tip]);
      // Passing over a corner avoids a fan of slivers.
      tip = ring_[ring_[tip].after].after;
    }
    clip(ring_[tip]);
  }

  const std::string& path_;
  const Faces& faces_;
  std::vector<double> triangles_;
  std::size_t tests_ = 0;
  // The face in hand.
  int face_ = 0;
  std::vector<Corner> ring_;
  std::vector<Vector3d> concave_;
  Vector3d normal_ = Vector3d::Zero();
};

}  // namespace

Matrix triangulate(const std::string& path, const Faces& faces) {
  return EarClipper(path, faces).run();
}

}  // namespace dtn::formats
