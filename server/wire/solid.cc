#include "server/wire/solid.h"

#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

UserMesh read_user_mesh(const v1::Mesh& mesh, int dimension) {
  const bool solid = mesh.has_tetrahedra();
  if (solid && mesh.has_triangles())
    throw ApiError(v1::REASON_BAD_REQUEST, "a mesh has either triangles or tetrahedra");
  const std::string_view name = solid ? "tetrahedra" : "triangles";
  const int limit = solid ? kMaxTetrahedra : dimension == 3 ? kMaxFacets : kMaxTriangles;
  Matrix elements = read_columns(solid ? mesh.tetrahedra() : mesh.triangles(), name);
  require_within(elements.cols(), limit, name);
  if (elements.rows() != (solid ? 4 : 3)) {
    throw ApiError(v1::REASON_BAD_DATA, "a {} has {} numbers; it needs {}",
                   solid ? "tetrahedron" : "triangle", elements.rows(), solid ? "four" : "three");
  }
  return {.dimension = dimension,
          .nodes = read_positions(mesh.nodes(), dimension, "mesh nodes", (solid ? 4 : 3) * limit),
          .elements = std::move(elements),
          .first = mesh.one_based() ? 1 : 0};
}

}  // namespace

Position read_position(const v1::Point& point, std::string_view label) {
  if (!point.has_z())
    throw ApiError(v1::REASON_BAD_GEOMETRY, "{} needs three numbers: x, y and z", label);
  return {point.x(), point.y(), point.z()};
}

v1::Point write_position(const Position& position, int dimension) {
  v1::Point message;
  message.set_x(position.x());
  message.set_y(position.y());
  if (dimension == 3) message.set_z(position.z());
  return message;
}

UserMesh read_elements(const v1::Mesh& mesh, int dimension) {
  if (mesh.has_tetrahedra() == (dimension == 3)) return read_user_mesh(mesh, dimension);
  throw ApiError(v1::REASON_BAD_DATA, "{}",
                 dimension == 3
                     ? "the body is a solid, so its mesh must be of tetrahedra"
                     : "the mesh is of tetrahedra, but the body is flat; give it a height");
}

std::shared_ptr<const Shell> read_shell(const v1::Surface& surface, const std::string& label) {
  const std::string center = "the centre of " + label;
  switch (surface.kind_case()) {
    case v1::Surface::kSphere:
      return ellipsoid(read_position(surface.sphere().center(), center),
                       Position::Constant(surface.sphere().radius()), 0, label);
    case v1::Surface::kEllipsoid:
      return ellipsoid(read_position(surface.ellipsoid().center(), center),
                       read_position(surface.ellipsoid().semi_axes(), "the size of " + label),
                       surface.ellipsoid().angle_degrees(), label);
    case v1::Surface::kMesh:
      return std::make_shared<Polyhedron>(Facets::of(read_user_mesh(surface.mesh(), 3), label));
    case v1::Surface::KIND_NOT_SET:
      break;
  }
  throw ApiError(v1::REASON_BAD_GEOMETRY, "{} is missing; give a sphere, an ellipsoid or a mesh",
                 label);
}

std::shared_ptr<const Solid> read_solid(const v1::Surface& surface) {
  if (surface.has_mesh()) return std::make_shared<Solid>(read_user_mesh(surface.mesh(), 3));
  return std::make_shared<Solid>(read_shell(surface, "the body"));
}

}  // namespace dtn::server
