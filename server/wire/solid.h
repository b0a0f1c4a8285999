// Solids, shells and meshes from their messages.
#pragma once

#include "core/geometry/solid.h"
#include "dtn/v1/domain.pb.h"

namespace dtn::server {

// Throws if it has no z. `label` names it in errors.
Position read_position(const v1::Point& point, std::string_view label);
v1::Point write_position(const Position& position, int dimension);

// For a body of this dimension: triangles in the plane, and tetrahedra in space.
UserMesh read_elements(const v1::Mesh& mesh, int dimension);

std::shared_ptr<const Shell> read_shell(const v1::Surface& surface, const std::string& label);
std::shared_ptr<const Solid> read_solid(const v1::Surface& surface);

}  // namespace dtn::server
