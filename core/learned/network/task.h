// What a network is to learn: a linear map from values at the nodes to its outputs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/laplace/sources.h"

namespace dtn {

// Refers to the domain and the nodes, which must outlive it.
class NetworkTask {
 public:
  // The first problem: values at points of the domain.
  static NetworkTask values(const Domain& domain, std::span<const Place> nodes,
                            std::vector<Point> points);
  // The second problem: flux at places clear of corners, or at the nodes if there are none.
  static NetworkTask flux(const Domain& domain, std::span<const Place> nodes,
                          std::span<const Place> places);
  // The same by the second approach, as (u(z) - u(z - depth ν)) / depth. The network learns u(z) as
  // well unless z are the nodes and `bypass` lets the inputs stand in. Throws if the depth leaves
  // the domain.
  static NetworkTask flux_from_depth(const Domain& domain, std::span<const Place> nodes,
                                     std::span<const Place> places, double depth, bool bypass);

  const Domain& domain() const { return *domain_; }
  std::span<const Place> nodes() const { return nodes_; }
  Targets outputs() const { return {.points = points_, .directions = directions_}; }
  // Whether output i belongs to node i.
  bool outputs_follow_nodes() const { return outputs_follow_nodes_; }

  // From the network's last matrix to the one that gives the answer.
  Matrix read_out(const Matrix& last) const;

 private:
  NetworkTask(const Domain& domain, std::span<const Place> nodes)
      : domain_(&domain), nodes_(nodes) {}

  const Domain* domain_;
  std::span<const Place> nodes_;
  std::vector<Point> points_;
  std::vector<Point> directions_;
  bool outputs_follow_nodes_ = false;
  std::optional<double> depth_;
};

}  // namespace dtn
