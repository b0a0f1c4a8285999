// Meshes of triangles or tetrahedra: Gmsh's files, or nodes and elements in JSON or MAT. Triangles
// of the plane may also be a table with a row of six coordinates for each.
#pragma once

#include <cstdint>
#include <string>

#include "dtn/v1/domain.pb.h"
#include "formats/json_node.h"
#include "formats/points.h"

namespace dtn::formats {

// Where a mesh's nodes lie, if it has no tetrahedra.
enum class Triangles : std::uint8_t { kInPlane, kInSpace };

// "FILE:NAME" picks one of several, by its struct or its array of nodes.
v1::Mesh read_mesh_file(const Folder& folder, const std::string& argument, LengthUnit unit,
                        Triangles triangles = Triangles::kInPlane);
// From such an argument, or an object with "nodes", and "triangles" or "tetrahedra".
v1::Mesh read_mesh(const Folder& folder, const JsonNode& node, const LengthUnit& unit,
                   Triangles triangles = Triangles::kInPlane);

// Without `first`, the elements must show whether their numbers start at 0 or at 1.
v1::Mesh mesh_of(const Table& nodes, const Table& elements, LengthUnit unit,
                 std::optional<int> first = {}, Triangles triangles = Triangles::kInPlane);

v1::Mesh mesh_message(const Matrix& nodes, const Matrix& elements, int first);
v1::Matrix matrix_message(const Matrix& numbers);

}  // namespace dtn::formats
