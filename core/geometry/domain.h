// A valid region of the plane: one outer loop and any holes, none of which cross or touch.
// Immutable, and so safe to share between threads.
//
// All of `core` works in local coordinates, which are the user's shifted by an exact amount, so
// that a small shape far from the user's origin loses no digits.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/geometry/body.h"
#include "core/geometry/curve.h"
#include "core/geometry/loop.h"

namespace dtn {

inline constexpr int kMaxHoles = 200;

class Domain final : public Body {
 public:
  // Throws an Error that names the cause and the place if the shape is not valid.
  explicit Domain(const Shape& shape);

  // In canonical form and the user's coordinates.
  const Shape& shape() const { return shape_; }
  // The outer loop, counter-clockwise, then the holes, clockwise.
  std::span<const Loop> loops() const { return loops_; }
  const Box& bounds() const { return bounds_; }
  int dimension() const override { return 2; }
  Bounds extent() const override { return to_bounds(bounds_); }
  double diameter() const override { return diameter_; }
  Position origin() const override { return to_position(origin_); }
  double perimeter() const;
  // How far rounding may have moved a point that was given in the user's coordinates.
  double resolution() const { return 4 * kEpsilon * (length(origin_) + 3 * diameter_); }

  Projection nearest(Point point) const;
  double height_above(const Position& position) const override {
    return nearest(to_point(position)).height;
  }
  std::size_t bytes() const override;

  Point to_local(Point user) const { return user - origin_; }
  Point to_user(Point local) const { return local + origin_; }
  std::string describe(Point local) const { return Body::describe(to_position(local)); }

 private:
  void measure();
  void require_loops_apart(std::span<const std::string> labels) const;
  void require_holes_inside(std::span<const std::string> labels) const;

  Shape shape_;
  Point origin_;
  std::vector<Loop> loops_;
  Box bounds_;
  double diameter_ = 0;
};

// Throws for a solid, and says that `what` needs a body of the plane.
const Domain& as_plane(const Body& body, std::string_view what = "this");

// Of the bounding square, which shares its centre with the bounds.
double square_side(const Domain& domain);
// The centres of count × count pixels over the domain's bounding square, row by row from the top.
std::vector<Point> pixel_centers(const Domain& domain, int count);

}  // namespace dtn
