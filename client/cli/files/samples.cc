#include "client/cli/files/samples.h"

#include <absl/strings/str_split.h>

#include "client/cli/failure.h"
#include "client/cli/files/text_table.h"
#include "dtn/operator.h"

namespace dtn::cli {
namespace {

std::vector<Index> named_coordinates(const Table& table) {
  const std::optional<Index> x = table.find("x");
  const std::optional<Index> y = table.find("y");
  if (x && y) return {*x, *y};
  return {};
}

Matrix points_from(const std::string& argument) {
  if (names_a_file(argument)) return points_in(read_table(argument, {"points", "nodes"}));
  const std::vector<std::string> parts = absl::StrSplit(argument, ',');
  const std::optional<double> x = parse_number(parts.front());
  const std::optional<double> y = parse_number(parts.back());
  if (parts.size() != 2 || !x || !y) {
    throw Failure("{} is neither a file nor a point X,Y", excerpt(argument));
  }
  return Matrix{{*x, *y}};
}

// So that the output of one command can be the data of the next.
bool describes_nodes(std::string_view name) {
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

}  // namespace

Matrix points_in(const Table& table) {
  std::vector<Index> columns = named_coordinates(table);
  if (columns.empty()) columns = table.data_columns();
  // Binary files often hold points as a row of x and a row of y.
  if (columns.size() > 2 && table.numbers.rows() == 2 && table.lines.empty())
    return table.finite(columns).transpose();
  if (columns.size() != 2) {
    throw Failure("{} has {} column{}; points need two, or a header that names x and y", table.path,
                  columns.size(), columns.size() == 1 ? "" : "s");
  }
  return table.finite(columns);
}

Matrix read_points(const std::vector<std::string>& arguments) {
  Matrix all(0, 2);
  for (const std::string& argument : arguments) {
    const Matrix more = points_from(argument);
    all.conservativeResize(all.rows() + more.rows(), Eigen::NoChange);
    all.bottomRows(more.rows()) = more;
  }
  return all;
}

v1::BoundaryData boundary_data_in(const Table& table, Index node_count) {
  if (table.commas_may_be_decimal) {
    throw Failure(
        "{}, line {}: this could be two whole numbers, or one with a decimal comma; add a "
        "header, or write decimals with a point",
        table.path, table.lines.front());
  }
  std::vector<Index> coordinates = named_coordinates(table);
  if (table.names.empty() && table.data_columns().size() == 3) coordinates = {0, 1};
  const Matrix values = table.finite(case_columns(table, coordinates));
  if (!coordinates.empty()) return client::samples(table.finite(coordinates), values.transpose());
  const bool by_rows =
      values.rows() != node_count && (values.cols() == node_count || values.rows() == 1);
  return client::node_values(by_rows ? values : values.transpose());
}

v1::SourceData source_data_in(const Table& table) {
  std::vector<Index> coordinates = named_coordinates(table);
  if (coordinates.empty()) coordinates = table.data_columns();
  if (coordinates.size() < 2) throw Failure("{} needs the columns x, y and a value", table.path);
  coordinates.resize(2);
  return client::source_samples(table.finite(coordinates),
                                table.with_gaps(case_columns(table, coordinates)).transpose());
}

}  // namespace dtn::cli
