// A surface as its file lists it, and the readers of such files. None touches a file system.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/table.h"

namespace dtn::formats {

struct Faces {
  // x, y and z of each node in turn.
  std::vector<double> coordinates;
  // The nodes around each face in turn, and how many each face has.
  std::vector<double> corners;
  std::vector<std::size_t> sizes;
  // The number of the first node.
  int first = 0;
};

// Each is ASCII or binary.
Faces parse_stl(const std::string& path, std::string_view bytes);
Faces parse_ply(const std::string& path, std::string_view bytes);
// Wavefront's.
Faces parse_obj(const std::string& path, std::string_view text);

// A row of three nodes for each triangle. Faces may be concave, and every corner stays in use, so
// that neighbours still share their edges. Throws if a face names no node, or cannot be divided.
Matrix triangulate(const std::string& path, const Faces& faces);

}  // namespace dtn::formats
