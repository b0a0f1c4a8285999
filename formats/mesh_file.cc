#include "formats/mesh_file.h"

#include <absl/strings/ascii.h>

#include <map>

#include "formats/gmsh.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

using Names = std::vector<std::string>;

struct MeshArrays {
  std::string nodes;
  std::string triangles;
};

// What the arrays of one mesh have in common: "fwd_model" for "fwd_model.nodes", and "2" for
// "nodes2".
std::optional<std::string> owner_of(std::string name, const Names& words) {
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
    if (const auto mesh = owner_of(name, {"triangles", "elems", "element", "elements"}))
      triangles.emplace(*mesh, name);
  }
  std::vector<MeshArrays> found;
  Names nodes;
  for (const std::string& name : names) {
    const auto mesh = owner_of(name, {"nodes", "node", "points", "vertices"});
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

v1::Matrix matrix_message(const Matrix& numbers) {
  v1::Matrix message;
  message.set_rows(static_cast<int>(numbers.rows()));
  message.set_cols(static_cast<int>(numbers.cols()));
  message.set_data(numbers.data(), numbers.size() * sizeof(double));
  return message;
}

v1::Mesh mesh_of(const Table& nodes, const Table& triangles, LengthUnit unit,
                 std::optional<int> first) {
  const Matrix points = points_in(nodes, unit);
  const Matrix corners = triangles_in(triangles);
  if (!first && corners.minCoeff() > 0 && corners.maxCoeff() < static_cast<double>(points.rows())) {
    throw Failure(
        "{}: no triangle uses node 0 or node {}, so it is unclear where their numbers start; "
        "remove unused nodes",
        triangles.path, points.rows());
  }
  v1::Mesh mesh;
  *mesh.mutable_nodes() = matrix_message(points);
  *mesh.mutable_triangles() = matrix_message(corners);
  mesh.set_one_based(first ? *first == 1 : corners.minCoeff() > 0);
  return mesh;
}

v1::Mesh read_mesh_file(const Folder& folder, const std::string& argument, LengthUnit unit) {
  const auto [path, wanted] = split_argument(argument);
  if (extension_of(path) == "msh") {
    const auto [nodes, triangles] = parse_gmsh(path, folder.bytes(path));
    return mesh_of(nodes, triangles, unit, 1);
  }
  const Names names = array_names(folder, path);
  const bool one_table = names.size() < 2 || (std::ranges::count(names, wanted) > 0 &&
                                              read_table(folder, argument).numbers.cols() == 6);
  if (!one_table) {
    const MeshArrays arrays = choose_mesh(path, wanted, names);
    return mesh_of(read_table(folder, path + ':' + arrays.nodes),
                   read_table(folder, path + ':' + arrays.triangles), unit);
  }
  const Table table = read_table(folder, argument);
  const std::vector<Index> columns = table.data_columns();
  Matrix rows = table.finite(columns);
  for (Index k = 0; const Index column : columns) rows.col(k++) *= unit.factor_for(table, column);
  if (rows.cols() != 6)
    throw Failure("{} has {} columns; a triangle needs six: x1, y1, x2, y2, x3, y3", path,
                  rows.cols());
  const auto counting = [](Index i, Index j) { return static_cast<double>(3 * i + j); };
  return mesh_of({.path = path, .numbers = Matrix::Map(rows.data(), 3 * rows.rows(), 2)},
                 {.path = path, .numbers = Matrix::NullaryExpr(rows.rows(), 3, counting)}, unit, 0);
}

}  // namespace dtn::formats
