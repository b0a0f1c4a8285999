#include "core/laplace/solid/nodes.h"

#include "core/cells/solid_grid.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/laplace/solid/held_faces.h"

namespace dtn {
namespace {

constexpr double kRulePoints = 40'000;
constexpr int kRelaxations = 6;

// For each of the rule's points, the nearest node.
std::vector<int> nearest_nodes(const SurfaceNodes& rule, std::span<const Position> nodes) {
  const std::vector<Bounds> boxes(nodes.begin(), nodes.end());
  const BoxTree tree(boxes);
  std::vector<int> owners;
  for (const Position& point : rule.points) {
    std::pair best{kInfinity, 0};
    tree.approach(point, [&](int node) {
      return (best = std::min(best, {(nodes[node] - point).squaredNorm(), node})).first;
    });
    owners.push_back(best.second);
  }
  return owners;
}

Vector areas_around(const SurfaceNodes& rule, std::span<const Position> nodes) {
  Vector areas = Vector::Zero(std::ssize(nodes));
  for (Index q = 0; const int node : nearest_nodes(rule, nodes)) areas[node] += rule.weights[q++];
  return areas;
}

bool is_on_an_edge(const Solid& solid, const Position& point) {
  const Position normal = solid.at(point).normal;
  for (int k = 0; k < 8; ++k) {
    const Position way = Eigen::AngleAxisd(kPi * k / 4, normal) * normal.unitOrthogonal();
    const Position beside = point + 1e-7 * solid.diameter() * (way - normal / 10);
    if (solid.at(beside).normal.dot(normal) < std::cos(kCreaseAngle)) return true;
  }
  return false;
}

}  // namespace

SurfaceNodes boundary_rule(const Solid& solid) {
  const ClippedSolid cells = clip_bare(solid, grid_over(solid, nullptr));
  const auto area_of = [&](const BoundaryFace& face) {
    const CellShape shape = cells.mesh.shape(face.cell);
    return shape.side_normal(face.opposite, shape.center()).norm();
  };
  double area = 0;
  for (const BoundaryFace& face : cells.boundary) area += area_of(face);
  SurfaceNodes all;
  std::vector<double> weights;
  for (const BoundaryFace& face : cells.boundary) {
    const CellShape shape = cells.mesh.shape(face.cell);
    const auto count = static_cast<int>(std::ceil(std::sqrt(kRulePoints * area_of(face) / area)));
    const SimplexRule rule = side_rule(3, face.opposite, count);
    for (std::size_t q = 0; q < rule.points.size(); ++q) {
      all.points.push_back(solid.foot_of(shape.at(rule.points[q])));
      const Position normal = shape.side_normal(face.opposite, rule.points[q]);
      all.normals.push_back(normal.normalized());
      weights.push_back(rule.weights[q] * normal.norm());
    }
  }
  all.weights = Vector::Map(weights.data(), std::ssize(weights));
  return all;
}

// Each is the furthest from those before. Lloyd's method then moves them to the middles of the
// areas that they stand for.
SurfaceNodes even_nodes(const Solid& solid, int count) {
  const SurfaceNodes rule = boundary_rule(solid);
  const auto points = Eigen::Matrix3Xd::Map(rule.points.front().data(), 3, rule.weights.size());
  std::vector<Position> nodes;
  Eigen::RowVectorXd squares = Eigen::RowVectorXd::Constant(points.cols(), kInfinity);
  for (Index furthest = 0; std::ssize(nodes) < count; squares.maxCoeff(&furthest))
    squares = squares.cwiseMin(
        (points.colwise() - nodes.emplace_back(points.col(furthest))).colwise().squaredNorm());
  for (int round = 0; round < kRelaxations; ++round) {
    const Lists members = Lists::by_key(nearest_nodes(rule, nodes), count);
    for (int node = 0; node < count; ++node) {
      Position middle = Position::Zero();
      for (const int q : members[node]) middle += rule.weights[q] * rule.points[q];
      middle /= rule.weights(members[node]).sum();
      nodes[node] = rule.points[std::ranges::min(members[node], {}, [&](int q) {
        const bool is_last = round + 1 == kRelaxations;
        return is_last && is_on_an_edge(solid, rule.points[q]) ? kInfinity
                                                               : (rule.points[q] - middle).norm();
      })];
    }
  }
  SurfaceNodes result{.points = nodes, .weights = areas_around(rule, nodes)};
  for (const Position& node : nodes) result.normals.push_back(solid.at(node).normal);
  return result;
}

SurfaceNodes locate_on_boundary(const Solid& solid, std::span<const Position> points,
                                std::string_view noun) {
  SurfaceNodes result;
  for (const Position& point : points) {
    const std::string name =
        fmt::format("{} {} at {}", noun, result.points.size() + 1, to_string(point, 3));
    if (!std::isfinite(point.squaredNorm())) throw Error(Fault::kPoint, "{} is not finite", name);
    const Position& foot = result.points.emplace_back(solid.foot_of(point));
    if ((foot - point).norm() > kSnapDistance * (solid.diameter() + point.norm())) {
      throw Error(Fault::kPoint, "{} is off the boundary by {:.3g}; the boundary is nearest at {}",
                  name, (foot - point).norm(), solid.describe(foot));
    }
    if (is_on_an_edge(solid, foot))
      throw Error(Fault::kPoint,
                  "{} is on an edge, where there is no normal; use a point beside it", name);
    result.normals.push_back(solid.at(foot).normal);
  }
  return result;
}

SurfaceNodes given_nodes(const Solid& solid, std::span<const Position> points) {
  SurfaceNodes result = locate_on_boundary(solid, points, "node");
  require_distinct(solid, result.points, "node");
  result.weights = areas_around(boundary_rule(solid), result.points);
  return result;
}

void require_distinct(const Solid& solid, std::span<const Position> points, std::string_view noun) {
  for (std::size_t j = 0; j < points.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if ((points[i] - points[j]).norm() > 1e-7 * solid.diameter()) continue;
      throw Error(Fault::kPoint, "{}s {} and {} are both at {}", noun, i + 1, j + 1,
                  solid.describe(points[i]));
    }
  }
}

}  // namespace dtn
