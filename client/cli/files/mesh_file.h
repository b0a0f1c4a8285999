// Triangle meshes: nodes and triangles in JSON or MAT, or a table with a row of six coordinates for
// each.
#pragma once

#include <string>

#include "dtn/v1/eit.pb.h"
#include "formats/points.h"

namespace dtn::cli {

// "FILE:NAME" picks one of several, by its struct or its array of nodes.
v1::SensitivityRequest::Mesh read_mesh_file(const std::string& argument, formats::LengthUnit unit);

}  // namespace dtn::cli
