#include "core/cells/grid.h"

#include <algorithm>

namespace dtn {
namespace {

constexpr double kCollar = 0.3;  // Its thickness, over the length of the sides that it lies on.
// A vertex is taken for a singularity if its cells err this many times more than its neighbours'.
constexpr double kSingular = 1.4;
constexpr double kMarkedShare = 0.75;
// Relative to its coordinates, a smaller cell would be shaped by rounding.
constexpr double kFinest = 1e-9;

Simplex triangle(Index a, Index b, Index c, Index owner) {
  return {{static_cast<int>(a), static_cast<int>(b), static_cast<int>(c), -1},
          static_cast<int>(owner)};
}

// For each vertex on the partition's rim, how far the collar reaches. It is thinner wherever it
// would fold.
std::vector<Point> collar_offsets(std::span<const Point> points,
                                  std::span<const Partition::Border> rim) {
  std::vector<Point> normals(points.size());
  std::vector<double> reaches(points.size());
  for (const auto& [from, to, left, right] : rim) {
    for (const Index end : {from, to}) {
      normals[end] += turned_right(unit(points[to] - points[from]));
      reaches[end] += kCollar / 2 * length(points[to] - points[from]);
    }
  }
  std::vector<Point> offsets(points.size());
  for (std::size_t v = 0; v < points.size(); ++v)
    offsets[v] = normals[v] * (2 * reaches[v] / std::max(std::norm(normals[v]), 0.5));
  for (int round = 0; round < 20; ++round) {
    for (const auto& [from, to, left, right] : rim) {
      const Point side = points[to] - points[from];
      if (cross(offsets[to], side + offsets[to] - offsets[from]) > 0.1 * cross(offsets[to], side))
        continue;
      offsets[from] /= 2;
      offsets[to] /= 2;
    }
  }
  return offsets;
}

bool covers(const Simplices& grid, int cell, Point point) {
  const std::span<const int> corners = grid.corners(cell);
  std::array<double, 3> areas{};
  for (int k = 0; k < 3; ++k) {
    areas.at(k) = cross(to_point(grid.vertices()[corners[k]]) - point,
                        to_point(grid.vertices()[corners[(k + 1) % 3]]) - point);
  }
  return std::ranges::min(areas) >= -0.02 * (areas[0] + areas[1] + areas[2]);
}

// Dörfler's marking: the least indicator among the fewest cells that carry this much.
double marking_bar(Vector indicators, double wanted) {
  std::ranges::sort(indicators, std::greater());
  for (const double indicator : indicators) {
    wanted -= indicator;
    if (wanted <= 0) return indicator;
  }
  return 0;
}

}  // namespace

Simplices grid_over(const Domain& domain, const Partition& partition, bool with_owners) {
  std::vector<Point> points = to_points(partition.vertices());
  std::vector<Simplex> cells;
  const auto add = [&](Index a, Index b, Index c, Index owner) {
    const Point center = (points[a] + points[b] + points[c]) / 3.0;
    const double reach = std::max(
        {length(points[a] - center), length(points[b] - center), length(points[c] - center)});
    if (domain.nearest(center).height < 2 * reach)
      cells.push_back(triangle(a, b, c, with_owners ? owner : 0));
  };
  for (Index cell = 0; cell < partition.size(); ++cell) {
    const std::span<const Index> corners = partition.corners(cell);
    for (std::size_t k = 2; k < corners.size(); ++k)
      add(corners[0], corners[k - 1], corners[k], cell);
  }
  std::vector<Partition::Border> rim;
  std::ranges::copy_if(partition.borders(), std::back_inserter(rim),
                       [](const Partition::Border& border) { return border.right < 0; });
  const std::vector<Point> offsets = collar_offsets(points, rim);
  std::vector<Index> outer(points.size());
  for (const Partition::Border& border : rim) {
    outer[border.from] = std::ssize(points);
    points.push_back(points[border.from] + offsets[border.from]);
  }
  for (const auto& [from, to, left, right] : rim) {
    add(to, from, outer[from], left);
    add(to, outer[from], outer[to], left);
  }
  return {2, to_positions(points), cells};
}

void refine(Simplices& grid, std::span<const SizeDemand> demands) {
  std::vector<Bounds> boxes;
  for (const auto& [point, size] : demands)
    boxes.push_back(bounds_around(to_position(point), size / 50));
  const BoxTree tree(boxes);
  grid.bisect_while([&](int cell) {
    Bounds box;
    for (const int corner : grid.corners(cell)) box.extend(grid.vertices()[corner]);
    double wanted = kInfinity;
    tree.for_each_meeting(box, [&](int k) {
      if (demands[k].size < wanted && covers(grid, cell, demands[k].point))
        wanted = demands[k].size;
    });
    return wanted < kInfinity && grid.diameter(cell) > wanted;
  });
}

std::vector<SizeDemand> demands_of(std::span<const Loop> loops) {
  std::vector<SizeDemand> demands;
  for (const Loop& loop : loops) {
    for (const Chord& chord : loop.chords()) {
      if (chord.bend > 0) demands.push_back({chord.from, 0.3 * chord.length() / chord.bend});
    }
    for (const Joint& joint : loop.joints()) {
      if (std::abs(joint.turn) > kPi / 6)
        demands.push_back({joint.place.point, 4 * joint.shorter_edge});
    }
  }
  return demands;
}

void refine_marked(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                   double allowed) {
  const double total = indicators.sum();
  const double share = std::clamp(1.2 * (1 - allowed / total), 0.3, kMarkedShare);
  const double bar = marking_bar(indicators, share * total);
  Vector by_vertex = Vector::Zero(std::ssize(mesh.vertices));
  for (int cell = 0; cell < mesh.size(); ++cell)
    by_vertex(mesh.corners(cell)).array() += indicators[cell];
  std::vector<SizeDemand> demands;
  for (int cell = 0; cell < mesh.size(); ++cell) {
    if (!(indicators[cell] >= bar)) continue;
    const CellShape shape = mesh.shape(cell);
    const Eigen::Vector3d around = by_vertex(mesh.corners(cell));
    double diameter = 0;
    for (int k = 0; k < 3; ++k)
      diameter = std::max(diameter, (shape.corners.at(k) - shape.corners.at((k + 1) % 3)).norm());
    if (diameter < kFinest * (shape.corners[0].norm() + grid.diameter(0))) continue;
    for (int k = 0; k < 3; ++k) {
      demands.push_back(
          {to_point(shape.at((shape.center() + Barycentric::Unit(k)) / 2)), 0.72 * diameter});
      // A singularity's error falls only about as fast as its cells shrink.
      if (around[k] > kSingular * std::max(around[(k + 1) % 3], around[(k + 2) % 3])) {
        demands.push_back({to_point(shape.corners.at(k)),
                           diameter * std::clamp(allowed / total, 1.0 / 15, 0.51)});
      }
    }
  }
  refine(grid, demands);
}

}  // namespace dtn
