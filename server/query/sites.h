// The points at which a query wants its answer. Small sets are cached, since pipelines ask for the
// same ones over and over.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "dtn/v1/query.pb.h"
#include "server/api_error.h"
#include "server/call.h"
#include "server/limits.h"
#include "server/methods/method.h"

namespace dtn::server {

enum class Quantity : std::uint8_t { kValue, kSlopeX, kSlopeY, kSlopeZ, kFlux };

struct Sites {
  enum class Kind : std::uint8_t { kPoints, kGrid, kNodes };

  Kind kind = Kind::kPoints;
  v1::Matrix as_given;  // Empty for a grid or the nodes.
  std::vector<Position> positions;
  std::vector<Point> points;  // The same, for a body of the plane.
  std::vector<Place> places;  // The same, if they are on the boundary.
  // For a grid: every pixel's centre, and the pixel of each of the points, which are those inside.
  std::vector<Position> pixels;
  std::vector<Index> slots;
  std::uint64_t serial = next_serial();
  mutable std::atomic<bool> visited = false;

  Index reply_size() const { return std::ssize(kind == Kind::kGrid ? pixels : positions); }
  // Empty for values. The second takes no flux.
  std::vector<Point> directions(Quantity quantity) const;
  std::vector<Position> axes(Quantity quantity) const;
  // Spreads an answer over the grid. Throws where a point that was asked for by name has none.
  v1::Field write(const Body& body, const Answer& answer) const;
  std::size_t bytes() const;
};

// Each throws for a point that is not where it should be.
std::shared_ptr<const Sites> interior_sites(const Call& call, const OperatorSpec& spec,
                                            const v1::Matrix& points);
std::shared_ptr<const Sites> grid_sites(const Call& call, const OperatorSpec& spec, int size,
                                        Index values_each);
std::shared_ptr<const Sites> boundary_sites(const Call& call, const OperatorSpec& spec,
                                            const v1::Matrix& points);
std::shared_ptr<const Sites> node_sites(const Call& call, const OperatorSpec& spec);

// For a request with the targets `points` or `grid`. Throws if the answer would be too large.
template <typename Request>
std::shared_ptr<const Sites> interior_sites_of(const Call& call, const OperatorSpec& spec,
                                               const Request& request, Index values_each) {
  if (request.has_grid()) return grid_sites(call, spec, request.grid(), values_each);
  if (!request.has_points()) throw ApiError(v1::REASON_BAD_REQUEST, "give either points or a grid");
  auto sites = interior_sites(call, spec, request.points());
  require_within(values_each * sites->reply_size(), kMaxAnswerValues, "values to return");
  return sites;
}

// For a request whose `points` are by default the nodes.
template <typename Request>
std::shared_ptr<const Sites> flux_sites_of(const Call& call, const OperatorSpec& spec,
                                           const Request& request) {
  return request.has_points() ? boundary_sites(call, spec, request.points())
                              : node_sites(call, spec);
}

}  // namespace dtn::server
