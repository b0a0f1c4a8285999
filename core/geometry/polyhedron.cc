#include "core/geometry/polyhedron.h"

#include <map>

namespace dtn {
namespace {

// A sharp edge, with the normal of the plane that halves its angle.
struct Ridge {
  Position from;
  Position to;
  Position across;

  double distance(const Position& at) const {
    return (from + nearest_share(at, from, to) * (to - from) - at).norm();
  }
};

Sheet sheet_along(std::vector<Ridge> chain) {
  Sheet sheet;
  for (const Ridge& ridge : chain) sheet.bounds.extend(ridge.from).extend(ridge.to);
  sheet.size = sheet.bounds.diagonal().norm();
  const auto ridges = std::make_shared<const std::vector<Ridge>>(std::move(chain));
  const auto nearest = [ridges](const Position& at) -> const Ridge& {
    return *std::ranges::min_element(*ridges, {},
                                     [&](const Ridge& one) { return one.distance(at); });
  };
  sheet.distance = [nearest](const Position& at) { return nearest(at).distance(at); };
  sheet.level = [nearest](const Position& at) {
    const Ridge& ridge = nearest(at);
    return Level{ridge.across.dot(at - ridge.from), ridge.across};
  };
  return sheet;
}

}  // namespace

Polyhedron::Polyhedron(Facets facets)
    : facets_(std::move(facets)), vertex_normals_(facets_.vertices.size(), Position::Zero()) {
  for (int t = 0; t < facets_.size(); ++t) {
    const Position normal = normals_.emplace_back(facets_.normal(t).normalized());
    for (int k = 0; k < 3; ++k) {
      const Position& corner = facets_.corner(t, k);
      const Position a = facets_.corner(t, k + 1) - corner;
      const Position b = facets_.corner(t, k + 2) - corner;
      vertex_normals_[facets_.triangles[t].at(k)] +=
          std::atan2(a.cross(b).norm(), a.dot(b)) * normal;
      bounds_.extend(corner);
    }
  }
  find_creases();
}

// Ridges that continue each other smoothly make one crease. Each is listed in both directions.
void Polyhedron::find_creases() {
  const double least_cosine = std::cos(kCreaseAngle);
  using Ends = std::pair<Index, Index>;
  std::map<Ends, Position> open;
  for (int t = 0; t < facets_.size(); ++t) {
    for (int k = 0; k < 3; ++k) {
      const Position& other = normals_[facets_.neighbours[t].at(k)];
      if (normals_[t].dot(other) > least_cosine || other.isZero(0) || normals_[t].isZero(0))
        continue;
      open[{facets_.triangles[t].at(k), facets_.triangles[t].at((k + 1) % 3)}] =
          (normals_[t] - other).normalized();
    }
  }
  const auto way = [&](Ends ends) {
    return (facets_.vertices[ends.second] - facets_.vertices[ends.first]).normalized();
  };
  std::vector<Ridge> chain;
  const auto take = [&](Ends ends, const Position& across) {
    chain.push_back({facets_.vertices[ends.first], facets_.vertices[ends.second], across});
    open.erase(ends);
    open.erase({ends.second, ends.first});
  };
  const auto follow = [&](Ends ends, Position across) {
    const auto continues = [&](const auto& next) {
      return way(ends).dot(way(next.first)) > least_cosine &&
             std::abs(across.dot(next.second)) > least_cosine;
    };
    while (true) {
      const auto last = open.lower_bound({ends.second + 1, 0});
      const auto next = std::find_if(open.lower_bound({ends.second, 0}), last, continues);
      if (next == last) return;
      across = std::copysign(1, across.dot(next->second)) * next->second;
      take(ends = next->first, across);
    }
  };
  while (!open.empty()) {
    const auto [ends, across] = *open.begin();
    take(ends, across);
    follow(ends, across);
    follow({ends.second, ends.first}, across);
    creases_.push_back(sheet_along(std::exchange(chain, {})));
  }
}

Polyhedron::Nearest Polyhedron::nearest_in(int triangle, const Position& position) const {
  const Position& normal = normals_[triangle];
  Nearest best{triangle, position - normal.dot(position - facets_.corner(triangle, 0)) * normal,
               normal};
  double least = kInfinity;
  for (int k = 0; k < 3; ++k) {
    const Position& a = facets_.corner(triangle, k);
    const Position& b = facets_.corner(triangle, k + 1);
    if ((b - a).cross(position - a).dot(normal) > 0) continue;
    const double share = nearest_share(position, a, b);
    const Position point = a + share * (b - a);
    if (!((point - position).squaredNorm() < least)) continue;
    least = (point - position).squaredNorm();
    best.point = point;
    best.outwards = normal + normals_[facets_.neighbours[triangle].at(k)];
    if (share == 0 || share == 1)
      best.outwards = vertex_normals_[facets_.triangles[triangle].at(share == 0 ? k : (k + 1) % 3)];
  }
  return best;
}

Polyhedron::Nearest Polyhedron::nearest(const Position& position) const {
  Nearest best{0, facets_.corner(0, 0), normals_[0]};
  double least = kInfinity;
  facets_.tree.approach(position, [&](int triangle) {
    const Nearest own = nearest_in(triangle, position);
    if (const double square = (own.point - position).squaredNorm(); square < least) {
      least = square;
      best = own;
    }
    return least;
  });
  return best;
}

Level Polyhedron::at(const Position& position) const {
  const auto [triangle, point, outwards] = nearest(position);
  const Position offset = position - point;
  const double height = std::copysign(offset.norm(), offset.dot(outwards));
  const bool is_on = std::abs(height) < 1e-9 * bounds_.diagonal().norm();
  return {height, is_on ? outwards.normalized() : Position(offset / height)};
}

std::vector<Position> Polyhedron::samples() const {
  constexpr int kEnough = 3000;
  std::vector<Position> points;
  for (int t = 0; t < facets_.size(); t += 1 + facets_.size() / kEnough) {
    Position center = Position::Zero();
    for (int k = 0; k < 3; ++k) center += points.emplace_back(facets_.corner(t, k)) / 3;
    points.push_back(center);
  }
  return points;
}

// The triangles' coordinates, in an order that does not depend on the file's.
std::vector<double> Polyhedron::signature() const {
  using Corner = std::array<double, 3>;
  std::vector<std::array<Corner, 3>> triangles(facets_.size());
  for (int t = 0; t < facets_.size(); ++t) {
    for (int k = 0; k < 3; ++k) Position::Map(triangles[t].at(k).data()) = facets_.corner(t, k);
    std::ranges::sort(triangles[t]);
  }
  std::ranges::sort(triangles);
  std::vector<double> numbers{-2};
  for (const auto& triangle : triangles) {
    for (const Corner& corner : triangle)
      numbers.insert(numbers.end(), corner.begin(), corner.end());
  }
  return numbers;
}

std::size_t Polyhedron::bytes() const {
  return 2 * facets_.vertices.size() * sizeof(Position) + 3 * normals_.size() * sizeof(Position) +
         facets_.tree.bytes();
}

}  // namespace dtn
