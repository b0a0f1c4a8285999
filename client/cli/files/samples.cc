#include "client/cli/files/samples.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "client/cli/failure.h"
#include "dtn/operator.h"
#include "formats/number.h"

namespace dtn::cli {
namespace {

Matrix points_from(const std::string& argument, Coordinates& coordinates) {
  const int axes = coordinates.axes;
  if (names_a_file(argument))
    return points_in(read_table(disk(), argument, {"points", "nodes"}), coordinates.unit, axes);
  const std::vector<std::string> parts = absl::StrSplit(argument, ',');
  Matrix point(1, axes);
  for (int axis = 0; axis < axes; ++axis) {
    const std::optional<double> number =
        std::ssize(parts) == axes ? formats::parse_number(parts[axis]) : std::nullopt;
    if (!number)
      throw Failure("{} is neither a file nor a point {}", excerpt(argument),
                    axes == 2 ? "X,Y" : "X,Y,Z, as a solid needs");
    point(axis) = *number;
  }
  return point;
}

// So that the output of one command can be the data of the next.
bool describes_nodes(const std::string& title) {
  const std::string name = absl::AsciiStrToLower(title);
  return name == "normal_x" || name == "normal_y" || name == "normal_z" || name == "weight" ||
         name.starts_with("error_estimate");
}

std::vector<Index> case_columns(const Table& table, const std::vector<Index>& coordinates) {
  std::vector<Index> cases = table.data_columns();
  std::erase_if(cases, [&](Index column) {
    return std::ranges::count(coordinates, column) > 0 ||
           (!table.names.empty() && describes_nodes(table.names[column]));
  });
  if (cases.empty()) throw Failure("{} has no column of values", table.path);
  return cases;
}

// The points of samples, and the columns of their cases. In the plane, a column z holds values if
// no other does.
std::pair<Matrix, std::vector<Index>> samples_in(const Table& table, std::vector<Index> coordinates,
                                                 int axes = 2) {
  if (const std::optional<Index> z = table.find("z");
      z && (axes == 3 || case_columns(table, coordinates).size() > 1))
    coordinates.push_back(*z);
  formats::LengthUnit unit;
  Matrix points = points_at(table, coordinates, unit, axes);
  return {std::move(points), case_columns(table, coordinates)};
}

}  // namespace

Matrix read_points(const std::vector<std::string>& arguments, Coordinates coordinates) {
  Matrix all(0, coordinates.axes);
  for (const std::string& argument : arguments) {
    const Matrix more = points_from(argument, coordinates);
    all.conservativeResize(all.rows() + more.rows(), Eigen::NoChange);
    all.bottomRows(more.rows()) = more;
  }
  return all;
}

v1::BoundaryData boundary_data_in(const Table& table, Index node_count, int axes) {
  table.require_clear_commas();
  std::vector<Index> coordinates = named_coordinates(table);
  if (table.names.empty() && std::ssize(table.data_columns()) == axes + 1)
    coordinates = axes == 2 ? std::vector<Index>{0, 1} : std::vector<Index>{0, 1, 2};
  if (!coordinates.empty()) {
    const auto [points, cases] = samples_in(table, coordinates, axes);
    return client::samples(points, table.finite(cases).transpose());
  }
  const Matrix values = table.finite(case_columns(table, {}));
  const bool by_rows =
      values.rows() != node_count && (values.cols() == node_count || values.rows() == 1);
  return client::node_values(by_rows ? values : values.transpose());
}

v1::SourceData source_data_in(const Table& table) {
  std::vector<Index> coordinates = named_coordinates(table);
  if (coordinates.empty()) coordinates = table.data_columns();
  if (coordinates.size() < 2) throw Failure("{} needs the columns x, y and a value", table.path);
  coordinates.resize(2);
  const auto [points, cases] = samples_in(table, coordinates);
  return client::source_samples(points, table.with_gaps(cases).transpose());
}

}  // namespace dtn::cli
