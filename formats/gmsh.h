// Gmsh's ASCII formats 2 and 4.1.
#pragma once

#include <string>
#include <utility>

#include "formats/table.h"

namespace dtn::formats {

// The nodes, and the corners of each tetrahedron in the file's order, counted from 1; or of each
// triangle, if there are none. Points and lines are left out, and any other element is an error.
std::pair<Table, Table> parse_gmsh(const std::string& path, std::string_view text);

}  // namespace dtn::formats
