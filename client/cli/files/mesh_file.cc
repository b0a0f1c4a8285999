#include "client/cli/files/mesh_file.h"

#include <absl/strings/ascii.h>

#include <map>

#include "client/cli/failure.h"
#include "client/cli/files/disk.h"
#include "dtn/matrix.h"
#include "formats/points.h"

namespace dtn::cli {
namespace {

using Names = std::vector<std::string>;

struct MeshArrays {
  std::string nodes;
  std::string triangles;
};

// What the arrays of one mesh have in common: "fwd_model" for "fwd_model.nodes", and "2" for
// "nodes2".
std::optional<std::string> mesh_of(std::string name, const Names& words) {
  const auto field = name.rfind('.') + 1;
  for (const std::string& word : words) {
    const auto start = name.find(word, field);
    if (start == std::string::npos || absl::ascii_isalpha(name[start + word.size()])) continue;
    name.erase(start, word.size());
    return name.substr(0, name.find_last_not_of("._") + 1);
  }
  return std::nullopt;
}

MeshArrays choose_mesh(const std::string& path, const std::string& wanted, const Names& names) {
  std::multimap<std::string, std::string> triangles;
  for (const std::string& name : names) {
    if (const auto mesh = mesh_of(name, {"triangles", "elems", "element", "elements"}))
      triangles.emplace(*mesh, name);
  }
  std::vector<MeshArrays> found;
  Names nodes;
  for (const std::string& name : names) {
    const auto mesh = mesh_of(name, {"nodes", "node", "points", "vertices"});
    if (!mesh || (!wanted.empty() && wanted != *mesh && wanted != name)) continue;
    for (auto [match, end] = triangles.equal_range(*mesh); match != end; ++match) {
      found.push_back({name, match->second});
      nodes.push_back(name);
    }
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Failure(
        "{} has no mesh{}: an array called nodes or node, beside triangles, elems or element", path,
        wanted.empty() ? "" : " called " + excerpt(wanted));
  }
  throw Failure("{} holds {} meshes, with the nodes {}; pick one, as in {}:{}", path, found.size(),
                excerpt(fmt::format("{}", fmt::join(nodes, ", "))), path, nodes.front());
}

Matrix triangles_in(const Table& table) {
  Matrix numbers = table.finite(table.data_columns());
  if (numbers.cols() == 3) return numbers;
  if (numbers.rows() == 3) return numbers.transpose();
  throw Failure("{} has {} columns; it needs 3", table.path, numbers.cols());
}

}  // namespace

v1::SensitivityRequest::Mesh read_mesh_file(const std::string& argument, formats::LengthUnit unit) {
  const auto [path, wanted] = formats::split_argument(argument);
  const Names names = array_names(disk(), path);
  const bool one_table = names.size() < 2 || (std::ranges::count(names, wanted) > 0 &&
                                              read_table(disk(), argument).numbers.cols() == 6);
  Matrix nodes;
  Matrix triangles;
  if (!one_table) {
    const MeshArrays arrays = choose_mesh(path, wanted, names);
    nodes = points_in(read_table(disk(), path + ':' + arrays.nodes), unit);
    triangles = triangles_in(read_table(disk(), path + ':' + arrays.triangles));
  } else {
    const Table table = read_table(disk(), argument);
    const std::vector<Index> columns = table.data_columns();
    Matrix rows = table.finite(columns);
    for (Index k = 0; const Index column : columns) rows.col(k++) *= unit.factor_for(table, column);
    if (rows.cols() != 6)
      throw Failure("{} has {} columns; a triangle needs six: x1, y1, x2, y2, x3, y3", path,
                    rows.cols());
    nodes = Matrix::Map(rows.data(), 3 * rows.rows(), 2);
    triangles = Matrix::NullaryExpr(
        rows.rows(), 3, [](Index i, Index j) { return static_cast<double>(3 * i + j); });
  }
  const bool zero_based = triangles.minCoeff() <= 0;
  if (!zero_based && triangles.maxCoeff() < static_cast<double>(nodes.rows())) {
    throw Failure(
        "{}: no triangle uses node 0 or node {}, so it is unclear where their numbers start; "
        "remove unused nodes",
        path, nodes.rows());
  }
  v1::SensitivityRequest::Mesh mesh;
  *mesh.mutable_nodes() = client::to_message(nodes);
  *mesh.mutable_triangles() = client::to_message(triangles);
  mesh.set_one_based(!zero_based);
  return mesh;
}

}  // namespace dtn::cli
