// Closed surfaces: a sphere, an ellipsoid, or triangles or tetrahedra from a file.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "dtn/v1/domain.pb.h"
#include "formats/json_node.h"
#include "formats/points.h"

namespace dtn::formats {

inline constexpr std::array<std::string_view, 3> kSurfaceKinds{"sphere", "ellipsoid", "surface"};

// From whichever of those keys the object has.
v1::Surface read_surface(const Folder& folder, const JsonNode& node, const LengthUnit& unit);

// Whether its extension is that of STL, PLY, OBJ or Gmsh.
bool is_surface_file(const std::string& path);
// One of those, or any other file that holds a mesh.
v1::Mesh read_surface_file(const Folder& folder, const std::string& argument,
                           const LengthUnit& unit);

}  // namespace dtn::formats
