#include "core/geometry/user_mesh.h"

#include <map>

#include "core/error.h"

namespace dtn {

std::vector<Index> UserMesh::welds() const {
  std::map<std::array<double, 3>, Index> distinct;
  std::vector<Index> result;
  for (const Position& node : nodes) {
    if (!(node.norm() < 1e100)) {
      throw Error(Fault::kData, "node {} of the mesh is at {}", result.size() + first,
                  to_string(node, dimension));
    }
    result.push_back(
        distinct.try_emplace({node.x(), node.y(), node.z()}, std::ssize(result)).first->second);
  }
  return result;
}

std::vector<Index> UserMesh::welded_corners() const {
  const std::vector<Index> welded = welds();
  std::vector<Index> corners;
  for (const double number : elements.reshaped()) {
    if (!(number >= first && number < static_cast<double>(first + nodes.size()) &&
          number == std::floor(number))) {
      throw Error(Fault::kData, "{} {} names node {}, but they are numbered from {} to {}",
                  elements.rows() == 3 ? "triangle" : "tetrahedron",
                  std::ssize(corners) / elements.rows() + first, number, first,
                  nodes.size() - 1 + first);
    }
    corners.push_back(welded[static_cast<Index>(number) - first]);
  }
  return corners;
}

}  // namespace dtn
