#include "formats/number.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace dtn::formats {
namespace {

bool is_grouped(const std::string& digits, char separator) {
  const std::vector<std::string> groups = absl::StrSplit(digits, separator);
  const auto is_group = [](const std::string& group) {
    return group.size() == 3 && std::ranges::all_of(group, absl::ascii_isdigit);
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_group);
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  if (!absl::SimpleAtod({text.data(), text.size()}, &number)) return std::nullopt;
  return number;
}

std::string plain_number(std::string cell) {
  if (cell.starts_with('(') && cell.ends_with(')')) {
    cell = '-' + cell.substr(1, cell.size() - 2);
  } else if (cell.ends_with('-')) {
    std::ranges::rotate(cell, cell.end() - 1);
  }
  const auto start = cell.find_first_not_of("+-");
  const auto first_mark = cell.find_first_of(",. '");
  if (first_mark == std::string::npos) return cell;
  const char separator = cell[first_mark];
  const auto decimal_mark = cell.find_last_of(",.");
  const bool has_decimals = decimal_mark != std::string::npos && cell[decimal_mark] != separator;
  // A lone comma or point may be the decimal mark.
  if (!has_decimals && decimal_mark == first_mark) return cell;
  if (is_grouped(cell.substr(start, has_decimals ? decimal_mark - start : std::string::npos),
                 separator))
    std::erase(cell, separator);
  return cell;
}

}  // namespace dtn::formats
