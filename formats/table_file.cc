#include "formats/table_file.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "formats/failure.h"
#include "formats/npy.h"
#include "formats/text_table.h"

namespace dtn::formats {
namespace {

std::string choose_array(const Folder& folder, const std::string& path, const std::string& wanted,
                         const std::vector<std::string>& usual) {
  const std::vector<std::string> names = array_names(folder, path);
  const std::vector<std::string> candidates = wanted.empty() ? usual : std::vector{wanted};
  if (const auto found = std::ranges::find_first_of(candidates, names); found != candidates.end())
    return *found;
  if (wanted.empty() && names.size() == 1) return names.front();
  if (names.empty()) throw Failure("{} holds no array of numbers", path);
  throw Failure("{} holds the arrays {}; pick one, as in {}:NAME", path,
                excerpt(fmt::format("{}", fmt::join(names, ", "))), path);
}

Table json_table(const JsonNode& list) {
  std::vector<JsonNode> rows = list.items();
  if (rows.empty()) throw list.failure("the list is empty");
  const bool flat = !rows.front().is_list();
  Index layers = 1;
  if (const auto first = flat ? std::vector<JsonNode>() : rows.front().items();
      !first.empty() && first.front().is_list()) {
    layers = std::ssize(rows);
    for (const JsonNode& layer : std::exchange(rows, {})) {
      const std::vector<JsonNode> own = layer.items();
      if (own.size() != first.size()) {
        throw layer.failure(
            fmt::format("this layer has {} rows, and the first has {}", own.size(), first.size()));
      }
      rows.insert(rows.end(), own.begin(), own.end());
    }
  }
  const std::size_t width = flat ? 1 : rows.front().items().size();
  std::vector<double> numbers;
  for (const JsonNode& row : rows) {
    const std::vector<JsonNode> cells = flat ? std::vector{row} : row.items();
    if (cells.size() != width) {
      throw row.failure(
          fmt::format("this row has {} numbers, and the first has {}", cells.size(), width));
    }
    for (const JsonNode& cell : cells) numbers.push_back(cell.number_or_nan());
  }
  return {.path = list.place(),
          .numbers = Matrix::Map(numbers.data(), std::ssize(rows), static_cast<Index>(width)),
          .layers = layers};
}

Table read_json_table(const Folder& folder, const std::string& path, const std::string& wanted,
                      const std::vector<std::string>& usual) {
  const JsonNode root = JsonNode::read(folder, path);
  if (!root.is_object()) return json_table(root);
  const std::string name = choose_array(folder, path, wanted, usual);
  Table table = json_table(root.at(name));
  if (const auto imag = root.find(name + "_imag")) {
    table.imag = json_table(*imag).numbers;
    if (table.imag.rows() != table.numbers.rows() || table.imag.cols() != table.numbers.cols()) {
      throw imag->failure("its shape differs from that of the real part");
    }
  }
  return table;
}

Table without_layers(Table table) {
  if (table.layers == 1) return table;
  throw Failure("{} has the shape ({}, {}, {}); it may have two dimensions at most", table.path,
                table.layers, table.numbers.rows() / table.layers, table.numbers.cols());
}

}  // namespace

std::string extension_of(const std::string& path) {
  const std::string dotted = std::filesystem::path(path).extension();
  return dotted.empty() ? "" : absl::AsciiStrToLower(dotted.substr(1));
}

std::pair<std::string, std::string> split_argument(const std::string& argument) {
  const auto colon = argument.rfind(':');
  const std::string extension = extension_of(argument.substr(0, colon));
  if (colon == std::string::npos || (extension != "mat" && extension != "json"))
    return {argument, ""};
  return {argument.substr(0, colon), argument.substr(colon + 1)};
}

std::vector<std::string> array_names(const Folder& folder, const std::string& path) {
  if (extension_of(path) == "mat") return folder.mat_variables(path);
  if (extension_of(path) != "json") return {};
  const JsonNode root = JsonNode::read(folder, path);
  return root.is_object() ? root.keys_of_lists() : std::vector<std::string>();
}

Table read_layers(const Folder& folder, const std::string& argument,
                  const std::vector<std::string>& usual) {
  const auto [path, name] = split_argument(argument);
  const std::string extension = extension_of(path);
  Table table = extension == "json" ? read_json_table(folder, path, name, usual)
                : extension == "mat"
                    ? folder.mat_array(path, choose_array(folder, path, name, usual))
                : extension == "npy" ? parse_npy(path, folder.bytes(path))
                                     : parse_text_table(path, folder.bytes(path));
  if (table.numbers.size() == 0) throw Failure("{} holds no numbers", argument);
  return table;
}

Table read_layers(const Folder& folder, const JsonNode& node,
                  const std::vector<std::string>& usual) {
  return node.is_text() ? read_layers(folder, node.path(), usual) : json_table(node);
}

Table read_table(const Folder& folder, const std::string& argument,
                 const std::vector<std::string>& usual) {
  return without_layers(read_layers(folder, argument, usual));
}

Table read_table(const Folder& folder, const JsonNode& node,
                 const std::vector<std::string>& usual) {
  return without_layers(read_layers(folder, node, usual));
}

}  // namespace dtn::formats
