#include "client/cli/files/samples.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "client/cli/failure.h"
#include "dtn/operator.h"
#include "formats/number.h"

namespace dtn::cli {
namespace {

Matrix points_from(const std::string& argument, formats::LengthUnit& unit) {
  if (names_a_file(argument))
    return points_in(read_table(disk(), argument, {"points", "nodes"}), unit);
  const std::vector<std::string> parts = absl::StrSplit(argument, ',');
  const std::optional<double> x = formats::parse_number(parts.front());
  const std::optional<double> y = formats::parse_number(parts.back());
  if (parts.size() != 2 || !x || !y) {
    throw Failure("{} is neither a file nor a point X,Y", excerpt(argument));
  }
  return Matrix{{*x, *y}};
}

// So that the output of one command can be the data of the next.
bool describes_nodes(const std::string& title) {
  const std::string name = absl::AsciiStrToLower(title);
  return name == "normal_x" || name == "normal_y" || name == "weight" ||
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

// The points of samples, and the columns of their cases. A column z holds values if no other does.
std::pair<Matrix, std::vector<Index>> samples_in(const Table& table,
                                                 std::vector<Index> coordinates) {
  std::vector<Index> cases = case_columns(table, coordinates);
  if (const std::optional<Index> z = cases.size() > 1 ? table.find("z") : std::nullopt) {
    std::erase(cases, *z);
    coordinates.push_back(*z);
  }
  formats::LengthUnit unit;
  return {points_at(table, coordinates, unit), cases};
}

}  // namespace

Matrix read_points(const std::vector<std::string>& arguments, formats::LengthUnit unit) {
  Matrix all(0, 2);
  for (const std::string& argument : arguments) {
    const Matrix more = points_from(argument, unit);
    all.conservativeResize(all.rows() + more.rows(), Eigen::NoChange);
    all.bottomRows(more.rows()) = more;
  }
  return all;
}

v1::BoundaryData boundary_data_in(const Table& table, Index node_count) {
  table.require_clear_commas();
  std::vector<Index> coordinates = named_coordinates(table);
  if (table.names.empty() && table.data_columns().size() == 3) coordinates = {0, 1};
  if (!coordinates.empty()) {
    const auto [points, cases] = samples_in(table, coordinates);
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
