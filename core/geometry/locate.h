// Turns points in the user's coordinates into places on the boundary, or points inside it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/geometry/domain.h"

namespace dtn {

// Points within this share of the diameter are moved onto the boundary, since coordinates that
// were written with six digits miss it by about that much. So are those that miss it by no more
// than the rounding of their own coordinates, which is larger far from the origin.
inline constexpr double kSnapDistance = 1e-5;

// Throws for a point that is off the boundary; `noun` is what the message calls it.
std::vector<Place> locate_on_boundary(const Domain& domain, std::span<const Point> points,
                                      std::string_view noun);

// The local point if it is in the domain or on its boundary.
std::optional<Point> inside(const Domain& domain, Point local);

// The same for a run of neighbouring points: one distance settles all that are nearer than the
// boundary. Refers to the domain.
class Sieve {
 public:
  explicit Sieve(const Domain& domain) : domain_(domain) {}
  std::optional<Point> operator()(Point local);

 private:
  const Domain& domain_;
  Point center_;
  double height_ = 0;
};

// Moves a point that rounding has put outside onto the boundary, and throws for one further out.
std::vector<Point> locate_inside(const Domain& domain, std::span<const Point> points);

// The corner that the place is on, to within rounding.
const Joint* corner_at(const Domain& domain, const Place& place);

// Throws for a place that is on a corner, where no normal exists.
void require_clear_of_corners(const Domain& domain, std::span<const Place> places,
                              std::string_view noun);

std::vector<Point> points_of(std::span<const Place> places);
std::vector<Point> normals_of(std::span<const Place> places);

}  // namespace dtn
