#include "core/geometry/locate.h"

#include <algorithm>

#include "core/checkpoint.h"
#include "core/error.h"

namespace dtn {
namespace {

// In diameters. Coordinates that are coarser than this do not say where a point is.
constexpr double kMostRounding = 5e-3;

double rounding(const Domain& domain) { return 1e-12 * domain.diameter() + domain.resolution(); }

// How far a file may have moved a coordinate: by half its last digit, of at least six significant
// ones or six decimals, and by the rounding of single precision if it has been through that.
double file_rounding(double x) {
  const double size = std::abs(x);
  double digit = std::max(1e-6, std::pow(10, std::floor(std::log10(size)) - 5));
  while (std::abs(std::remainder(x, digit)) > 16 * kEpsilon * size) digit /= 10;
  const bool single = std::abs(x - static_cast<float>(x)) <= digit / 2;
  return digit / 2 + (single ? std::numeric_limits<float>::epsilon() * size : 0);
}

// Whether a point of the user's is meant to be on the boundary, at its foot.
bool misses_by_rounding(const Domain& domain, Point user, const Projection& projection) {
  const double miss =
      std::abs(projection.height) - kSnapDistance * domain.diameter() - domain.resolution();
  if (miss <= 0 || miss > kMostRounding * domain.diameter()) return miss <= 0;
  const Point way = unit(domain.to_local(user) - projection.place.point);
  return miss <= std::abs(way.real()) * file_rounding(user.real()) +
                     std::abs(way.imag()) * file_rounding(user.imag());
}

Point checked_local(const Domain& domain, Point user, std::string_view noun, std::size_t number) {
  if (!std::isfinite(std::norm(user))) {
    throw Error(Fault::kPoint, "{} {} is {}; coordinates must be finite", noun, number,
                to_string(user));
  }
  return domain.to_local(user);
}

std::vector<Point> collect(std::span<const Place> places, Point Place::* member) {
  std::vector<Point> result;
  result.reserve(places.size());
  for (const Place& place : places) result.push_back(place.*member);
  return result;
}

}  // namespace

std::vector<Place> locate_on_boundary(const Domain& domain, std::span<const Point> points,
                                      std::string_view noun) {
  std::vector<Place> places;
  places.reserve(points.size());
  for (const Point point : points) {
    const std::size_t number = places.size() + 1;
    const Projection projection = domain.nearest(checked_local(domain, point, noun, number));
    if (!misses_by_rounding(domain, point, projection)) {
      throw Error(Fault::kPoint,
                  "{} {} at {} is off the boundary by {:.3g}; the nearest boundary point is {}",
                  noun, number, to_string(point), std::abs(projection.height),
                  domain.describe(projection.place.point));
    }
    const Joint* corner = corner_at(domain, projection.place);
    places.push_back(corner != nullptr ? corner->place : projection.place);
  }
  return places;
}

std::optional<Point> Sieve::operator()(Point local) {
  const double room = std::abs(height_) - 2 * rounding(domain_);
  if (room > 0 && std::norm(local - center_) < room * room) {
    return height_ < 0 ? std::optional(local) : std::nullopt;
  }
  const Projection projection = domain_.nearest(local);
  center_ = local;
  height_ = projection.height;
  if (projection.height > rounding(domain_)) return std::nullopt;
  return projection.height < 0 ? local : projection.place.point;
}

std::optional<Point> inside(const Domain& domain, Point local) { return Sieve(domain)(local); }

std::vector<Point> locate_inside(const Domain& domain, std::span<const Point> points) {
  std::vector<Point> located;
  located.reserve(points.size());
  for (const Point point : points) {
    const Point local = checked_local(domain, point, "point", located.size() + 1);
    checkpoint();
    const Projection projection = domain.nearest(local);
    if (projection.height > 0 && !misses_by_rounding(domain, point, projection)) {
      throw Error(Fault::kPoint,
                  "point {} at {} is outside the domain{}, by {:.3g}; the nearest boundary point "
                  "is {}",
                  located.size() + 1, to_string(point),
                  projection.place.loop > 0 ? ", in a hole" : "", projection.height,
                  domain.describe(projection.place.point));
    }
    located.push_back(projection.height < 0 ? local : projection.place.point);
  }
  return located;
}

const Joint* corner_at(const Domain& domain, const Place& place) {
  const std::span<const Joint> joints = domain.loops()[place.loop].joints();
  if (joints.empty()) return nullptr;
  const auto after = std::ranges::upper_bound(joints, place.s, {},
                                              [](const Joint& joint) { return joint.place.s; });
  for (const Joint* joint : {&*(after - 1), after == joints.end() ? joints.data() : &*after}) {
    if (joint->kind == Joint::Kind::kCorner &&
        length(joint->place.point - place.point) <= rounding(domain)) {
      return joint;
    }
  }
  return nullptr;
}

void require_clear_of_corners(const Domain& domain, std::span<const Place> places,
                              std::string_view noun) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (corner_at(domain, places[i]) != nullptr) {
      throw Error(Fault::kPoint,
                  "{} {} at {} is a corner, where flux is not defined; use a point on one of its "
                  "edges",
                  noun, i + 1, domain.describe(places[i].point));
    }
  }
}

std::vector<Point> points_of(std::span<const Place> places) {
  return collect(places, &Place::point);
}

std::vector<Point> normals_of(std::span<const Place> places) {
  return collect(places, &Place::normal);
}

}  // namespace dtn
