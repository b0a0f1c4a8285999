#include "client/cli/files/table.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "client/cli/failure.h"
#include "client/cli/files/file.h"
#include "client/cli/files/json_node.h"
#include "client/cli/files/mat.h"
#include "client/cli/files/npy.h"
#include "client/cli/files/text_table.h"

namespace dtn::cli {
namespace {

// A list of numbers is one column, and a list of lists is a list of rows.
Table json_table(const std::string& path, const JsonNode& root) {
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

std::string choose_array(const std::string& path, const std::string& wanted,
                         const std::vector<std::string>& usual) {
  const std::vector<std::string> names = array_names(path);
  const std::vector<std::string> candidates = wanted.empty() ? usual : std::vector{wanted};
  if (const auto found = std::ranges::find_first_of(candidates, names); found != candidates.end())
    return *found;
  if (wanted.empty() && names.size() == 1) return names.front();
  if (names.empty()) throw Failure("{} holds no array of numbers", path);
  throw Failure("{} holds the arrays {}; pick one, as in {}:NAME", path,
                excerpt(fmt::format("{}", fmt::join(names, ", "))), path);
}

Table read_json_table(const std::string& path, const std::string& wanted,
                      const std::vector<std::string>& usual) {
  const JsonNode root = JsonNode::read(path);
  if (!root.is_object()) return json_table(path, root);
  const std::string name = choose_array(path, wanted, usual);
  Table table = json_table(path, root.at(name));
  if (const auto imag = root.find(name + "_imag")) {
    table.imag = json_table(path, *imag).numbers;
    if (table.imag.rows() != table.numbers.rows() || table.imag.cols() != table.numbers.cols()) {
      throw imag->failure("its shape differs from that of the real part");
    }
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
  if (!imag.isZero(0)) throw Failure("{} holds complex numbers, where real ones are needed", path);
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

std::pair<std::string, std::string> split_argument(const std::string& argument) {
  const auto colon = argument.rfind(':');
  const std::string extension = extension_of(argument.substr(0, colon));
  if (colon == std::string::npos || (extension != "mat" && extension != "json"))
    return {argument, ""};
  return {argument.substr(0, colon), argument.substr(colon + 1)};
}

bool names_a_file(const std::string& argument) {
  std::error_code ignored;
  const auto status = std::filesystem::status(split_argument(argument).first, ignored);
  return std::filesystem::exists(status) && !std::filesystem::is_directory(status);
}

std::vector<std::string> array_names(const std::string& path) {
  if (extension_of(path) == "mat") return mat_variables(path);
  if (extension_of(path) != "json") return {};
  const JsonNode root = JsonNode::read(path);
  return root.is_object() ? root.keys_of_lists() : std::vector<std::string>();
}

Table read_table(const std::string& argument, const std::vector<std::string>& usual) {
  const auto [path, name] = split_argument(argument);
  const std::string extension = extension_of(path);
  Table table = extension == "json"  ? read_json_table(path, name, usual)
                : extension == "mat" ? read_mat(path, choose_array(path, name, usual))
                : extension == "npy" ? parse_npy(path, read_file(path))
                                     : parse_text_table(path, read_file(path));
  if (table.numbers.size() == 0) throw Failure("{} holds no numbers", argument);
  return table;
}

}  // namespace dtn::cli
