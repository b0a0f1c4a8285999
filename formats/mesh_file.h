// Triangle meshes: Gmsh's files, nodes and triangles in JSON or MAT, or a table with a row of six
// coordinates for each.
#pragma once

#include <string>

#include "dtn/v1/body.pb.h"
#include "formats/folder.h"
#include "formats/points.h"

namespace dtn::formats {

// "FILE:NAME" picks one of several, by its struct or its array of nodes.
v1::Mesh read_mesh_file(const Folder& folder, const std::string& argument, LengthUnit unit);

// Without `first`, the triangles must show whether their numbers start at 0 or at 1.
v1::Mesh mesh_of(const Table& nodes, const Table& triangles, LengthUnit unit,
                 std::optional<int> first = {});

v1::Matrix matrix_message(const Matrix& numbers);

}  // namespace dtn::formats
