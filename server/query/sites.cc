#include "server/query/sites.h"

#include "core/geometry/locate.h"
#include "core/geometry/solid.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

constexpr Index kMostCachedPoints = 16'384;

enum class Where : std::uint8_t { kInside, kBoundary, kGrid, kNodes };

// `locate` turns the user's points into sites.
template <typename Locate>
std::shared_ptr<const Sites> cached(const Call& call, const OperatorSpec& spec, Where where,
                                    const v1::Matrix& points, const Locate& locate) {
  const auto make = [&] {
    std::shared_ptr<Sites> sites =
        locate(read_positions(points, spec.body->dimension(), "points", kMaxTargets));
    sites->as_given = points;
    return sites;
  };
  if (points.ByteSizeLong() > kMostCachedPoints * sizeof(Point)) return make();
  return call.cached(Key<Sites>(where, spec.domain_id, points), make);
}

std::shared_ptr<Sites> on_boundary(const Domain& domain, std::vector<Place> places,
                                   Sites::Kind kind) {
  require_clear_of_corners(domain, places, kind == Sites::Kind::kNodes ? "node" : "point");
  auto sites = std::make_shared<Sites>();
  sites->kind = kind;
  sites->points = points_of(places);
  sites->positions = to_positions(sites->points);
  sites->places = std::move(places);
  return sites;
}

}  // namespace

std::vector<Point> Sites::directions(Quantity quantity) const {
  return quantity == Quantity::kFlux ? normals_of(places) : to_points(axes(quantity));
}

std::vector<Position> Sites::axes(Quantity quantity) const {
  if (quantity == Quantity::kValue) return {};
  const int axis = static_cast<int>(quantity) - static_cast<int>(Quantity::kSlopeX);
  std::vector<Position> all(positions.size(), Position::Unit(axis));
  return all;
}

v1::Field Sites::write(const Body& body, const Answer& answer) const {
  if (kind == Kind::kGrid) {
    Answer spread{.values = Matrix::Constant(reply_size(), answer.values.cols(), kNaN)};
    spread.errors = spread.values;
    spread.values(slots, Eigen::all) = answer.values;
    spread.errors(slots, Eigen::all) = answer.errors;
    return write_field(spread);
  }
  for (Index i = 0; kind == Kind::kPoints && i < answer.values.rows(); ++i) {
    if (!std::isnan(answer.values(i, 0))) continue;
    throw ApiError(v1::REASON_BAD_POINT,
                   "point {} at {} is a corner, or a place where the data jump or have a kink, so "
                   "derivatives are not defined there; use a point beside it",
                   i + 1, body.describe(positions[i]));
  }
  return write_field(answer);
}

std::size_t Sites::bytes() const {
  return (3 * positions.size() + pixels.size()) * sizeof(Position) + places.size() * sizeof(Place) +
         slots.size() * sizeof(Index);
}

std::shared_ptr<const Sites> interior_sites(const Call& call, const OperatorSpec& spec,
                                            const v1::Matrix& points) {
  return cached(call, spec, Where::kInside, points, [&](std::span<const Position> given) {
    auto sites = std::make_shared<Sites>();
    sites->positions = locate_inside(*spec.body, given);
    if (spec.domain) sites->points = to_points(sites->positions);
    return sites;
  });
}

std::shared_ptr<const Sites> grid_sites(const Call& call, const OperatorSpec& spec, int size,
                                        Index values_each) {
  if (size < 1) {
    throw ApiError(v1::REASON_BAD_REQUEST, "the grid's size is {}; it must be at least 1", size);
  }
  require_within(Index{size} * size, kMaxTargets, "grid points");
  const Pixels pixels(*spec.body, size);
  require_within(pixels.size(), kMaxTargets, "grid points");
  require_within(values_each * pixels.size(), kMaxAnswerValues, "values to return");
  return call.cached(Key<Sites>(Where::kGrid, spec.domain_id, size), [&] {
    auto sites = std::make_shared<Sites>();
    sites->kind = Sites::Kind::kGrid;
    sites->pixels = pixels.centers();
    std::tie(sites->slots, sites->positions) = pixels_inside(*spec.body, pixels);
    if (spec.domain) sites->points = to_points(sites->positions);
    return sites;
  });
}

std::shared_ptr<const Sites> boundary_sites(const Call& call, const OperatorSpec& spec,
                                            const v1::Matrix& points) {
  return cached(call, spec, Where::kBoundary, points, [&](std::span<const Position> given) {
    const Domain& domain = as_plane(*spec.body);
    return on_boundary(domain, locate_on_boundary(domain, to_points(given), "point"),
                       Sites::Kind::kPoints);
  });
}

std::shared_ptr<const Sites> node_sites(const Call& call, const OperatorSpec& spec) {
  return call.cached(Key<Sites>(Where::kNodes, spec.id), [&] {
    return on_boundary(as_plane(*spec.body), spec.nodes, Sites::Kind::kNodes);
  });
}

}  // namespace dtn::server
