#include "core/geometry/facets.h"

#include "core/error.h"

namespace dtn {
namespace {

constexpr std::size_t kMostComponents = 256;

void find_neighbours(Facets& surface, std::string_view label) {
  struct Side {
    std::pair<Index, Index> ends;
    int triangle = 0;
    int corner = 0;
  };
  std::vector<Side> sides;
  for (int t = 0; const Facet& corners : surface.triangles) {
    for (int k = 0; k < 3; ++k)
      sides.push_back({std::minmax(corners.at(k), corners.at((k + 1) % 3)), t, k});
    ++t;
  }
  std::ranges::sort(sides, {}, &Side::ends);
  surface.neighbours.resize(surface.size());
  for (auto first = sides.begin(); first != sides.end(); first += 2) {
    const auto count =
        std::ranges::upper_bound(first, sides.end(), first->ends, {}, &Side::ends) - first;
    if (count != 2) {
      throw Error(Fault::kGeometry,
                  "{} {}: the edge from {} to {} has {} triangle{}, and needs two", label,
                  count == 1 ? "is open" : "meets itself",
                  to_string(surface.vertices[first->ends.first], 3),
                  to_string(surface.vertices[first->ends.second], 3), count, count == 1 ? "" : "s");
    }
    surface.neighbours[first[0].triangle].at(first[0].corner) = first[1].triangle;
    surface.neighbours[first[1].triangle].at(first[1].corner) = first[0].triangle;
  }
}

// Where a side of one triangle passes through the other, away from the corners that they share.
std::optional<Position> piercing(const Facets& surface, int one, int other) {
  constexpr double kMargin = 1e-9;
  const Position normal = surface.normal(other);
  for (int k = 0; k < 3; ++k) {
    const auto is_shared = [&](int end) {
      return std::ranges::count(surface.triangles[other], surface.triangles[one].at(end % 3)) > 0;
    };
    if (is_shared(k) || is_shared(k + 1)) continue;
    const Position& a = surface.corner(one, k);
    const Position& b = surface.corner(one, k + 1);
    const double above_a = normal.dot(a - surface.corner(other, 0));
    const double above_b = normal.dot(b - surface.corner(other, 0));
    const bool is_level = std::abs(above_a - above_b) <= 1e-5 * normal.norm() * (b - a).norm();
    if (above_a * above_b > 0 || is_level) continue;
    Position point = a + above_a / (above_a - above_b) * (b - a);
    const auto is_within = [&](int side) {
      const Position& from = surface.corner(other, side);
      return (surface.corner(other, side + 1) - from).cross(point - from).dot(normal) >
             -kMargin * normal.squaredNorm();
    };
    if (is_within(0) && is_within(1) && is_within(2)) return point;
  }
  return std::nullopt;
}

void require_uncrossed(Facets& surface, std::string_view label) {
  std::vector<Bounds> boxes(surface.size());
  for (int t = 0; t < surface.size(); ++t) {
    for (int k = 0; k < 3; ++k) boxes[t].extend(surface.corner(t, k));
  }
  surface.tree = BoxTree(boxes);
  for (int t = 0; t < surface.size(); ++t) {
    surface.tree.for_each_meeting(boxes[t], [&](int other) {
      if (const auto point = piercing(surface, t, other))
        throw Error(Fault::kGeometry, "{} crosses itself at {}", label, to_string(*point, 3));
    });
  }
}

void turn_over(Facets& surface, int triangle) {
  std::swap(surface.triangles[triangle][1], surface.triangles[triangle][2]);
  std::swap(surface.neighbours[triangle][0], surface.neighbours[triangle][2]);
}

// The triangles that are joined to the seed, all turned its way.
std::vector<int> component_of(Facets& surface, int seed, std::vector<bool>& reached) {
  std::vector<int> members{seed};
  reached[seed] = true;
  for (std::size_t next = 0; next < members.size(); ++next) {
    const int t = members[next];
    for (int k = 0; k < 3; ++k) {
      const int other = surface.neighbours[t].at(k);
      if (reached[other]) continue;
      reached[other] = true;
      members.push_back(other);
      const Facet& theirs = surface.triangles[other];
      const auto start = std::ranges::find(theirs, surface.triangles[t].at(k)) - theirs.begin();
      if (theirs.at((start + 1) % 3) == surface.triangles[t].at((k + 1) % 3))
        turn_over(surface, other);
    }
  }
  return members;
}

// By the solid angle of its triangles (Van Oosterom and Strackee, 1983).
bool surrounds(const Facets& surface, std::span<const int> members, const Position& point) {
  double half_angle = 0;
  for (const int t : members) {
    const Position a = (surface.corner(t, 0) - point).normalized();
    const Position b = (surface.corner(t, 1) - point).normalized();
    const Position c = (surface.corner(t, 2) - point).normalized();
    half_angle += std::atan2(a.dot(b.cross(c)), 1 + a.dot(b) + b.dot(c) + c.dot(a));
  }
  return std::abs(half_angle) > kPi;
}

// A component that an odd number of others surround is a cavity.
void turn_outwards(Facets& surface, std::string_view label) {
  std::vector<std::vector<int>> components;
  std::vector<bool> reached(surface.size());
  for (int seed = 0; seed < surface.size(); ++seed) {
    if (!reached[seed]) components.push_back(component_of(surface, seed, reached));
  }
  if (components.size() > kMostComponents) {
    throw Error(Fault::kLimit, "{} is in {} pieces; the limit is {}", label, components.size(),
                kMostComponents);
  }
  for (const std::vector<int>& members : components) {
    const int first = members.front();
    const Position point =
        (surface.corner(first, 0) + surface.corner(first, 1) + surface.corner(first, 2)) / 3;
    double volume = 0;
    double area = 0;
    for (const int t : members) {
      volume += surface.normal(t).dot(surface.corner(t, 0) - point);
      area += surface.normal(t).norm();
    }
    if (std::abs(volume) <= 1e-9 * std::pow(area, 1.5))
      throw Error(Fault::kGeometry, "{} encloses nothing at {}", label, to_string(point, 3));
    const auto depth = std::ranges::count_if(components, [&](const std::vector<int>& other) {
      return &other != &members && surrounds(surface, other, point);
    });
    if (depth % 2 == 0) surface.parts.push_back(point);
    if ((volume > 0) == (depth % 2 == 0)) continue;
    for (const int t : members) turn_over(surface, t);
  }
}

}  // namespace

Facets::Facets(std::span<const Position> points, std::span<const Facet> given,
               std::string_view label)
    : vertices(points.begin(), points.end()) {
  std::ranges::copy_if(given, std::back_inserter(triangles), [](const Facet& one) {
    return one[0] != one[1] && one[1] != one[2] && one[2] != one[0];
  });
  if (triangles.empty()) throw Error(Fault::kGeometry, "{} has no triangles", label);
  find_neighbours(*this, label);
  require_uncrossed(*this, label);
  turn_outwards(*this, label);
}

Facets Facets::of(const UserMesh& mesh, std::string_view label) {
  if (mesh.elements.rows() == 4) return around(Partition(mesh, Position::Zero()), label);
  const std::vector<Index> corners = mesh.welded_corners();
  std::vector<Facet> triangles(mesh.elements.cols());
  for (std::size_t k = 0; k < corners.size(); ++k) triangles[k / 3].at(k % 3) = corners[k];
  return {mesh.nodes, triangles, label};
}

Facets Facets::around(const Partition& tetrahedra, std::string_view label) {
  std::vector<Facet> triangles;
  for (const auto& [facet, cell] : tetrahedra.rim()) triangles.push_back(facet);
  return {tetrahedra.vertices(), triangles, label};
}

}  // namespace dtn
