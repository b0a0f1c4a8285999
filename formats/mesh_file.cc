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
  std::string elements;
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

// By their owners. Tetrahedra win over the triangles beside them.
std::multimap<std::string, std::string> element_arrays(const Names& names) {
  std::multimap<std::string, std::string> all;
  for (const Names& words :
       {Names{"tetrahedra", "tets"}, Names{"triangles", "elems", "element", "elements"},
        Names{"tri", "faces"}}) {
    std::multimap<std::string, std::string> more;
    for (const std::string& name : names) {
      if (const auto mesh = owner_of(name, words); mesh && !all.contains(*mesh))
        more.emplace(*mesh, name);
    }
    all.merge(more);
  }
  return all;
}

MeshArrays choose_mesh(const std::string& path, const std::string& wanted, const Names& names) {
  const std::multimap<std::string, std::string> elements = element_arrays(names);
  std::vector<MeshArrays> found;
  Names nodes;
  for (const std::string& name : names) {
    const auto mesh = owner_of(name, {"nodes", "node", "points", "vertices", "vtx"});
    if (!mesh || (!wanted.empty() && wanted != *mesh && wanted != name)) continue;
    for (auto [match, end] = elements.equal_range(*mesh); match != end; ++match) {
      found.push_back({name, match->second});
      nodes.push_back(name);
    }
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Failure(
        "{} has no mesh{}: an array called nodes or node, beside triangles, tetrahedra, elems or "
        "element",
        path, wanted.empty() ? "" : " called " + excerpt(wanted));
  }
  throw Failure("{} holds {} meshes, with the nodes {}; pick one, as in {}:{}", path, found.size(),
                excerpt(fmt::format("{}", fmt::join(nodes, ", "))), path, nodes.front());
}

// Flat nodes can only have triangles.
Matrix corners_in(const Table& table, int axes) {
  Matrix numbers = table.finite(table.data_columns());
  const auto fits = [axes](Index corners) { return corners == 3 || corners == axes + 1; };
  if (fits(numbers.cols())) return numbers;
  if (fits(numbers.rows())) return numbers.transpose();
  throw Failure(
      "{} has {} columns; it needs 3{}", table.path, numbers.cols(),
      axes == 3 ? " for triangles, or 4 for tetrahedra" : ", as its nodes are in a plane");
}

}  // namespace

v1::Matrix matrix_message(const Matrix& numbers) {
  v1::Matrix message;
  message.set_rows(static_cast<int>(numbers.rows()));
  message.set_cols(static_cast<int>(numbers.cols()));
  message.set_data(numbers.data(), numbers.size() * sizeof(double));
  return message;
}

v1::Mesh mesh_message(const Matrix& nodes, const Matrix& elements, int first) {
  v1::Mesh mesh;
  *mesh.mutable_nodes() = matrix_message(nodes);
  *(elements.cols() == 4 ? mesh.mutable_tetrahedra() : mesh.mutable_triangles()) =
      matrix_message(elements);
  mesh.set_one_based(first == 1);
  return mesh;
}

v1::Mesh mesh_of(const Table& nodes, const Table& elements, LengthUnit unit,
                 std::optional<int> first, Triangles triangles) {
  if (nodes.numbers.size() == 0) throw Failure("{} holds no numbers", nodes.path);
  const int axes = axes_in(nodes);
  if (axes == 2 && triangles == Triangles::kInSpace)
    throw Failure("{}: the nodes lie in one plane, and so enclose no solid", nodes.path);
  const Matrix corners = corners_in(elements, axes);
  const Matrix points =
      points_in(nodes, unit, corners.cols() == 4 || triangles == Triangles::kInSpace ? 3 : 2);
  if (corners.size() == 0) throw Failure("{} holds no numbers", elements.path);
  if (!first && corners.minCoeff() > 0 && corners.maxCoeff() < static_cast<double>(points.rows())) {
    throw Failure(
        "{}: no {} uses node 0 or node {}, so it is unclear where their numbers start; "
        "remove unused nodes",
        elements.path, corners.cols() == 4 ? "tetrahedron" : "triangle", points.rows());
  }
  return mesh_message(points, corners, first.value_or(corners.minCoeff() > 0 ? 1 : 0));
}

v1::Mesh read_mesh(const Folder& folder, const JsonNode& node, const LengthUnit& unit,
                   Triangles triangles) {
  if (!node.is_object()) return read_mesh_file(folder, node.path(), unit, triangles);
  node.allow_keys({"nodes", "triangles", "tetrahedra"});
  const Table nodes = read_table(folder, node.at("nodes"));
  const Table elements =
      read_table(folder, node.at(node.find("tetrahedra") ? "tetrahedra" : "triangles"));
  return mesh_of(nodes, elements, unit, {}, triangles);
}

v1::Mesh read_mesh_file(const Folder& folder, const std::string& argument, LengthUnit unit,
                        Triangles triangles) {
  const auto [path, wanted] = split_argument(argument);
  if (extension_of(path) == "msh") {
    const auto [nodes, elements] = parse_gmsh(path, folder.bytes(path));
    return mesh_of(nodes, elements, unit, 1, triangles);
  }
  const Names names = array_names(folder, path);
  const bool one_table = names.size() < 2 || (std::ranges::count(names, wanted) > 0 &&
                                              read_table(folder, argument).numbers.cols() == 6);
  if (!one_table || triangles == Triangles::kInSpace) {
    const MeshArrays arrays = choose_mesh(path, wanted, names);
    return mesh_of(read_table(folder, path + ':' + arrays.nodes),
                   read_table(folder, path + ':' + arrays.elements), unit, {}, triangles);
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
