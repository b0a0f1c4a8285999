#include "core/eit/mesh_body.h"

#include <map>
#include <set>

#include "core/eit/conductivity.h"
#include "core/error.h"

namespace dtn {
namespace {

using Chain = std::vector<Point>;

// With the mesh on their left, in the user's coordinates.
std::vector<Chain> rim_of(const Partition& mesh, std::span<const Point> nodes) {
  require_unfolded(mesh);
  std::map<Index, Index> next;
  for (const auto& [from, to, left, right] : mesh.borders()) {
    if (right < 0 && !next.try_emplace(from, to).second) {
      throw Error(Fault::kGeometry, "the mesh's boundary touches itself at {}, beside {}",
                  to_string(nodes[from]), mesh.name(left));
    }
  }
  std::vector<Chain> chains;
  while (!next.empty()) {
    Chain& chain = chains.emplace_back();
    for (auto link = next.extract(next.begin()); link; link = next.extract(link.mapped()))
      chain.push_back(nodes[link.key()]);
  }
  return chains;
}

Shape shape_of(std::span<const Chain> chains) {
  Shape shape;
  int outlines = 0;
  for (const Chain& chain : chains) {
    Polygon polygon;
    double area = 0;
    for (Point before = chain.back(); const Point point : chain) {
      polygon.vertices.push_back({point});
      area += cross(std::exchange(before, point) - chain.front(), point - chain.front());
    }
    (area > 0 ? shape.outer : shape.holes.emplace_back()) = polygon;
    if (area > 0 && ++outlines > 1) {
      throw Error(Fault::kGeometry, "the mesh is in several parts; one of them has a node at {}",
                  to_string(chain.front()));
    }
  }
  return shape;
}

Electrode electrode_on(std::span<const Chain> chains,
                       const std::set<std::pair<double, double>>& own, std::size_t number) {
  for (const Chain& chain : chains) {
    const auto at = [&](std::size_t k) { return chain[k % chain.size()]; };
    const auto is_own = [&](std::size_t k) { return own.contains({at(k).real(), at(k).imag()}); };
    for (std::size_t first = 1; first <= chain.size(); ++first) {
      if (!is_own(first) || is_own(first - 1)) continue;
      std::size_t last = first;
      double width = 0;
      for (; is_own(last + 1); ++last) width += length(at(last + 1) - at(last));
      if (last - first + 1 != own.size()) break;
      double left = width / 2;
      for (; left > length(at(first + 1) - at(first)); ++first)
        left -= length(at(first + 1) - at(first));
      return {at(first) + left * unit(at(first + 1) - at(first)), width};
    }
  }
  throw Error(Fault::kGeometry,
              "the nodes of electrode {} are not one unbroken stretch of the mesh's boundary",
              number);
}

}  // namespace

MeshBody mesh_body(const UserMesh& mesh, std::span<const std::vector<int>> electrode_nodes) {
  const std::vector<Point> nodes = to_points(mesh.nodes);
  const int first = mesh.first;
  const std::vector<Chain> chains = rim_of(Partition(mesh, Position::Zero()), nodes);
  MeshBody body{shape_of(chains)};
  for (const std::vector<int>& numbers : electrode_nodes) {
    std::set<std::pair<double, double>> own;
    for (const int number : numbers) {
      if (number < first || number - first >= std::ssize(nodes)) {
        throw Error(Fault::kData, "electrode {} names node {}, but they are numbered from {} to {}",
                    body.electrodes.size() + 1, number, first, nodes.size() - 1 + first);
      }
      own.emplace(nodes[number - first].real(), nodes[number - first].imag());
    }
    body.electrodes.push_back(electrode_on(chains, own, body.electrodes.size() + 1));
  }
  return body;
}

}  // namespace dtn
