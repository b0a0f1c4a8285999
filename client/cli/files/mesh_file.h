// Triangle meshes: nodes and triangles in JSON or MAT, or a table with a row of six coordinates for
// each.
#pragma once

#include <string>

#include "dtn/v1/eit.pb.h"

namespace dtn::cli {

v1::SensitivityRequest::Mesh read_mesh_file(const std::string& path);

}  // namespace dtn::cli
