#include "client/cli/files/table.h"

#include <absl/strings/ascii.h>

#include "client/cli/failure.h"
#include "client/cli/files/file.h"
#include "client/cli/files/json_node.h"
#include "client/cli/files/text_table.h"

namespace dtn::cli {
namespace {

// A list of numbers is one column, and a list of lists is a list of rows.
Table read_json_table(const std::string& path) {
  const JsonNode root = JsonNode::read(path);
  const std::vector<JsonNode> rows = root.items();
  if (rows.empty()) throw root.failure("the list is empty");
  const bool flat = !rows.front().is_list();
  Table table{.path = path, .numbers = Matrix(rows.size(), flat ? 1 : rows.front().items().size())};
  for (Index i = 0; const JsonNode& row : rows) {
    const std::vector<JsonNode> cells = flat ? std::vector{row} : row.items();
    if (std::ssize(cells) != table.numbers.cols()) {
      throw row.failure(fmt::format("this row has {} numbers, and the first has {}", cells.size(),
                                    table.numbers.cols()));
    }
    for (Index j = 0; const JsonNode& cell : cells) table.numbers(i, j++) = cell.number_or_nan();
    ++i;
  }
  return table;
}

}  // namespace

std::optional<Index> Table::find(std::string_view name) const {
  std::vector<Index> exact;
  std::vector<Index> remarked;
  for (Index column = 0; column < std::ssize(names); ++column) {
    const std::string& title = names[column];
    if (title == name) {
      exact.push_back(column);
    } else if (title.starts_with(name) && !absl::ascii_isalnum(title[name.size()])) {
      remarked.push_back(column);
    }
  }
  const std::vector<Index>& found = exact.empty() ? remarked : exact;
  if (found.size() > 1) {
    throw Failure("{}: columns {} and {} could both be {}; rename one", path, found[0] + 1,
                  found[1] + 1, name);
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Matrix Table::with_gaps(const std::vector<Index>& columns) const {
  for (const Index column : columns) {
    if (flaws.contains(column)) throw Failure("{}, {}", path, flaws.at(column));
  }
  return numbers(Eigen::all, columns);
}

Matrix Table::finite(const std::vector<Index>& columns) const {
  Matrix chosen = with_gaps(columns);
  for (Index row = 0; row < chosen.rows(); ++row) {
    for (const Index column : columns) {
      if (std::isfinite(numbers(row, column))) continue;
      throw Failure("{}, {} {}: column {} is {}; it must be a finite number", path,
                    lines.empty() ? "row" : "line", lines.empty() ? row + 1 : lines[row],
                    column + 1, std::isnan(numbers(row, column)) ? "empty or NaN" : "infinite");
    }
  }
  return chosen;
}

std::vector<Index> Table::data_columns() const {
  std::vector<Index> columns;
  const bool counted = names.size() > 1 && names.front().empty();
  for (Index column = counted ? 1 : 0; column < numbers.cols(); ++column) {
    const bool labels = flaws.contains(column) && numbers.col(column).array().isNaN().all();
    if (!labels) columns.push_back(column);
  }
  return columns;
}

Table read_table(const std::string& path) {
  if (extension_of(path) == "json") return read_json_table(path);
  return parse_text_table(path, read_file(path));
}

}  // namespace dtn::cli
