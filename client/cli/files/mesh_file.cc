#include "client/cli/files/mesh_file.h"

#include "client/cli/failure.h"
#include "client/cli/files/table.h"

namespace dtn::cli {
namespace {

// EIDORS keeps its arrays in structs, so only the end of a name counts.
Matrix find_array(const std::string& path, const std::vector<std::string>& names,
                  const std::vector<std::string>& wanted, Index columns) {
  for (const std::string& name : names) {
    if (std::ranges::count(wanted, name.substr(name.rfind('.') + 1)) == 0) continue;
    const Table table = read_table(fmt::format("{}:{}", path, name));
    Matrix numbers = table.finite(table.data_columns());
    if (numbers.cols() == columns) return numbers;
    // pyEIT gives plane nodes a third coordinate.
    if (numbers.cols() == 3 && columns == 2 && numbers.col(2).isZero(0)) return numbers.leftCols(2);
    if (numbers.rows() == columns) return numbers.transpose();
    throw Failure("{}:{} has {} columns; it needs {}", path, name, numbers.cols(), columns);
  }
  throw Failure("{} has no array called {}", path, fmt::join(wanted, " or "));
}

}  // namespace

v1::SensitivityRequest::Mesh read_mesh_file(const std::string& path) {
  Matrix nodes;
  Matrix triangles;
  if (const std::vector<std::string> names = array_names(path); names.size() > 1) {
    nodes = find_array(path, names, {"nodes", "node", "points", "vertices"}, 2);
    triangles = find_array(path, names, {"triangles", "elems", "element", "elements"}, 3);
  } else {
    const Table table = read_table(path);
    const Matrix rows = table.finite(table.data_columns());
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
