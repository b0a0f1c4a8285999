#include "core/learned/network/task.h"

#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

// The whole way there must be inside, or the difference would be taken across a hole.
Point below(const Domain& domain, const Place& place, double depth) {
  constexpr int kSteps = 16;
  for (int step = 1; step <= kSteps; ++step) {
    const Point point = place.point - depth * step / kSteps * place.normal;
    if (!inside(domain, point)) {
      throw Error(Fault::kOptions,
                  "the depth {} below {} leaves the domain at {}; use a smaller one", depth,
                  domain.describe(place.point), domain.describe(point));
    }
  }
  return place.point - depth * place.normal;
}

}  // namespace

NetworkTask NetworkTask::values(const Domain& domain, std::span<const Place> nodes,
                                std::vector<Point> points) {
  NetworkTask task(domain, nodes);
  task.points_ = std::move(points);
  return task;
}

NetworkTask NetworkTask::flux(const Domain& domain, std::span<const Place> nodes,
                              std::span<const Place> places) {
  NetworkTask task(domain, nodes);
  task.outputs_follow_nodes_ = places.empty();
  require_clear_of_corners(domain, places.empty() ? nodes : places,
                           places.empty() ? "node" : "point");
  task.points_ = points_of(places.empty() ? nodes : places);
  task.directions_ = normals_of(places.empty() ? nodes : places);
  return task;
}

NetworkTask NetworkTask::flux_from_depth(const Domain& domain, std::span<const Place> nodes,
                                         std::span<const Place> places, double depth, bool bypass) {
  if (!(depth > 0 && std::isfinite(depth))) {
    throw Error(Fault::kOptions, "the depth is {}; it must be positive", depth);
  }
  NetworkTask task = flux(domain, nodes, places);
  task.depth_ = depth;
  task.directions_.clear();
  task.outputs_follow_nodes_ &= bypass;
  if (task.outputs_follow_nodes_) task.points_.clear();
  for (const Place& place : places.empty() ? nodes : places) {
    task.points_.push_back(below(domain, place, depth));
  }
  return task;
}

Matrix NetworkTask::read_out(const Matrix& last) const {
  if (!depth_) return last;
  if (outputs_follow_nodes_) return (Matrix::Identity(last.rows(), last.cols()) - last) / *depth_;
  const Index half = last.rows() / 2;
  return (last.topRows(half) - last.bottomRows(half)) / *depth_;
}

}  // namespace dtn
