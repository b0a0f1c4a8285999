#include "core/geometry/solid.h"

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {

Solid::Solid(const Shape& outline, double height)
    : outline_(std::make_shared<Domain>(outline)),
      wall_(tube(outline_, 0, height)),
      lids_{plane_through(Position::Zero(), -Position::UnitZ()),
            plane_through(height * Position::UnitZ(), Position::UnitZ())} {
  if (!(height >= 1e-3 * outline_->diameter() && height <= 100 * outline_->diameter())) {
    throw Error(Fault::kGeometry,
                "the height is {}; it must be from 0.001 to 100 times the outline's diameter, "
                "which is {:.3g}",
                height, outline_->diameter());
  }
}

Solid::Solid(const UserMesh& mesh) : first_node_(mesh.first) {
  if (mesh.elements.rows() == 4) {
    elements_.emplace(mesh, Position::Zero());
    welds_ = mesh.welds();
  }
  Facets facets = elements_ ? Facets::around(*elements_, "the mesh's boundary")
                            : Facets::of(mesh, "the surface");
  if (facets.parts.size() > 1) {
    throw Error(Fault::kGeometry, "the body is in {} parts; one is at {}, and another at {}",
                facets.parts.size(), to_string(facets.parts[0], 3), to_string(facets.parts[1], 3));
  }
  wall_ = std::make_shared<Polyhedron>(std::move(facets));
}

Level Solid::at(const Position& position) const {
  Level highest = wall_->at(position);
  for (const LevelSet& lid : lids_) {
    if (const Level own = lid(position); own.height > highest.height) highest = own;
  }
  return highest;
}

Position Solid::foot_of(Position position) const {
  for (int step = 0; step < 20; ++step) {
    const auto [height, normal] = at(position);
    if (std::abs(height) < 1e-13 * diameter()) break;
    position -= height * normal;
  }
  return position;
}

std::vector<Position> locate_inside(const Body& body, std::span<const Position> user_points) {
  const auto* solid = dynamic_cast<const Solid*>(&body);
  if (solid == nullptr) return to_positions(locate_inside(as_plane(body), to_points(user_points)));
  std::vector<Position> located;
  for (const Position& point : user_points) {
    if (!std::isfinite(point.squaredNorm())) {
      throw Error(Fault::kPoint, "point {} is {}; coordinates must be finite", located.size() + 1,
                  to_string(point, 3));
    }
    const double height = solid->height_above(point);
    if (height > kSnapDistance * (solid->diameter() + point.norm())) {
      throw Error(Fault::kPoint,
                  "point {} at {} is outside the domain, by {:.3g}; the boundary is nearest at {}",
                  located.size() + 1, to_string(point, 3), height,
                  solid->describe(solid->foot_of(point)));
    }
    located.push_back(height > 0 ? solid->foot_of(point) : point);
  }
  return located;
}

std::pair<std::vector<Index>, std::vector<Position>> pixels_inside(const Body& body,
                                                                   const Pixels& pixels) {
  std::optional<Sieve> sieve;
  if (body.dimension() == 2) sieve.emplace(as_plane(body));
  std::pair<std::vector<Index>, std::vector<Position>> found;
  for (Index slot = 0; slot < pixels.size(); ++slot) {
    checkpoint();
    Position center = pixels.center(slot);
    if (sieve) {
      const std::optional<Point> point = (*sieve)(to_point(center));
      if (!point) continue;
      center = to_position(*point);
    } else if (body.height_above(center) > 0) {
      continue;
    }
    found.first.push_back(slot);
    found.second.push_back(center);
  }
  return found;
}

}  // namespace dtn
