#include "formats/conductivity.h"

#include <algorithm>
#include <regex>

#include "formats/mesh_file.h"
#include "formats/number.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

// A title may name a unit, but not another quantity.
double siemens_per_metre(const Table& table, Index column) {
  static const std::map<std::string, double> prefixes{
      {"", 1}, {"d", 0.1}, {"c", 0.01}, {"m", 1e-3}, {"u", 1e-6}, {"µ", 1e-6}, {"μ", 1e-6}};
  static const std::regex unit(
      R"((?:^|[ _(\[/])(d|m|u|µ|μ|)S(?:/|[ _]per[ _]|_)(c|m|)m(?:$|[ )\]]))");
  static const std::regex other(R"(resist|^rho|ohm|Ω|log|[(\[])", std::regex::icase);
  const std::string title = table.names.empty() ? "" : table.names[column].substr(0, 200);
  if (std::smatch found;
      std::regex_search(title, found, unit) && title.find("log") == std::string::npos)
    return prefixes.at(found[1]) / prefixes.at(found[2]);
  if (!std::regex_search(title, other)) return 1;
  throw Failure("{} has the column {}; give conductivities, in a unit such as S/m or mS/cm",
                table.path, excerpt(title));
}

// Once they are stacked, the server cannot tell their shape.
void require_square_layers(const Table& table) {
  const Index rows = table.numbers.rows() / table.layers;
  if (table.layers == 1 || rows == table.numbers.cols()) return;
  throw Failure("{} has the shape ({}, {}, {}); voxels need layers x N x N, with z first",
                table.path, table.layers, rows, table.numbers.cols());
}

// In S/m, and without the numbers of its rows and columns.
Table conductivities_in(const Table& table) {
  require_square_layers(table);
  const std::vector<Index> columns = table.data_columns();
  table.require_numbers(columns);
  Eigen::VectorXd factors(columns.size());
  for (Index k = 0; const Index column : columns) factors[k++] = siemens_per_metre(table, column);
  const Matrix all = table.numbers(Eigen::all, columns);
  const Index rows = all.rows() - 1;
  const Index cols = all.cols() - 1;
  const bool labelled = has_numbered_edges(all);
  const auto values_of = [&](const Matrix& part) {
    const Matrix scaled = part(Eigen::all, columns) * factors.asDiagonal();
    return labelled ? Matrix(scaled.bottomRightCorner(rows, cols)) : scaled;
  };
  return {.path = table.path,
          .numbers = values_of(table.numbers),
          .imag = table.imag.size() > 0 ? values_of(table.imag) : Matrix()};
}

void set_numbers(const Table& values, bool pixels, v1::Medium& medium) {
  const auto message = [&](const Matrix& numbers) {
    if (!pixels && std::min(numbers.rows(), numbers.cols()) > 1) {
      throw Failure("{} has {} rows and {} columns; a mesh takes one value for each element",
                    values.path, numbers.rows(), numbers.cols());
    }
    return matrix_message(pixels ? numbers : Matrix(numbers.reshaped(1, numbers.size())));
  };
  v1::ConductivityMap& map = *medium.mutable_conductivity_map();
  *(pixels ? map.mutable_pixels() : map.mutable_values()) = message(values.numbers);
  if (values.imag.size() > 0) *map.mutable_numbers_imag() = message(values.imag);
}

void read_cell_values(const Folder& folder, const JsonNode& node, const std::string& key,
                      v1::Medium& medium) {
  const auto read = [&](const JsonNode& part, const std::vector<std::string>& usual) {
    return conductivities_in(key == "voxels" ? read_layers(folder, part, usual)
                                             : read_table(folder, part, usual));
  };
  Table table = read(node.at(key), {key, "values", "conductivity", "elem_data", "perm"});
  if (const auto imag = node.find(key + "_imag")) {
    table.imag = read(*imag, {}).numbers;
    if (table.imag.rows() != table.numbers.rows() || table.imag.cols() != table.numbers.cols())
      throw imag->failure("its shape differs from that of the real part");
  }
  set_numbers(table, key != "values", medium);
}

}  // namespace

// JSON has no infinity, so that is in quotes.
v1::Complex read_complex(const JsonNode& node) {
  const std::vector<JsonNode> parts = node.is_list() ? node.items() : std::vector{node};
  if (parts.empty() || parts.size() > 2)
    throw node.failure(R"(expected a number, [re, im] or "inf")");
  v1::Complex number;
  number.set_re(parts[0].number_or_nan());
  if (parts.size() == 2) number.set_im(parts[1].number());
  return number;
}

void set_conductivity(const std::vector<std::string>& parts, v1::Medium& medium) {
  const std::optional<double> real = parse_number(parts.front());
  const std::optional<double> imag = parts.size() == 2 ? parse_number(parts.back()) : 0;
  if (real && imag) {
    medium.mutable_conductivity()->set_re(*real);
    medium.mutable_conductivity()->set_im(*imag);
    return;
  }
  medium.mutable_conductivity_map()->set_expression(parts.front());
  if (imag != 0) medium.mutable_conductivity_map()->set_expression_imag(parts.back());
}

void set_conductivity(const Table& table, v1::Medium& medium) {
  const Table values = conductivities_in(table);
  set_numbers(values, values.numbers.rows() > 1 && values.numbers.cols() > 1, medium);
}

void read_conductivity(const Folder& folder, const JsonNode& node, const LengthUnit& unit,
                       v1::Medium& medium) {
  if (node.is_object()) {
    for (const std::string key : {"pixels", "voxels"}) {
      if (!node.find(key)) continue;
      node.allow_keys({key, key + "_imag"});
      return read_cell_values(folder, node, key, medium);
    }
    node.allow_keys({"pixels", "voxels", "labels", "mesh", "values", "values_imag"});
    *medium.mutable_mesh() = read_mesh(folder, node.at("mesh"), unit);
    if (node.find("values")) read_cell_values(folder, node, "values", medium);
    return;
  }
  std::vector<std::string> parts;
  for (const JsonNode& part : node.is_list() ? node.items() : std::vector{node})
    parts.push_back(part.is_text() ? part.text() : fmt::format("{}", part.number_or_nan()));
  if (parts.empty() || parts.size() > 2)
    throw node.failure(
        R"(expected a number, an expression, [re, im], or an object with "pixels", "voxels", "labels" or "mesh")");
  set_conductivity(parts, medium);
}

}  // namespace dtn::formats
