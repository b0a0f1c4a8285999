#include "formats/conductivity.h"

#include <algorithm>

#include "formats/mesh_file.h"
#include "formats/number.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

Table table_at(const Folder& folder, const JsonNode& node, const std::vector<std::string>& usual) {
  return node.is_text() ? read_table(folder, node.path(), usual) : json_table(node);
}

void set_numbers(const Table& table, bool pixels, v1::Medium& medium) {
  const std::vector<Index> columns = table.data_columns();
  table.require_numbers(columns);
  const auto message = [&](const Matrix& all) {
    const Matrix numbers = all(Eigen::all, columns);
    if (!pixels && std::min(numbers.rows(), numbers.cols()) > 1) {
      throw Failure("{} has {} rows and {} columns; a mesh takes one value for each element",
                    table.path, numbers.rows(), numbers.cols());
    }
    return matrix_message(pixels ? numbers : Matrix(numbers.reshaped(1, numbers.size())));
  };
  v1::ConductivityMap& map = *medium.mutable_conductivity_map();
  *(pixels ? map.mutable_pixels() : map.mutable_values()) = message(table.numbers);
  if (table.imag.size() > 0) *map.mutable_numbers_imag() = message(table.imag);
}

void read_cell_values(const Folder& folder, const JsonNode& node, const std::string& key,
                      v1::Medium& medium) {
  Table table =
      table_at(folder, node.at(key), {key, "values", "conductivity", "elem_data", "perm"});
  if (const auto imag = node.find(key + "_imag")) {
    table.imag = table_at(folder, *imag, {}).numbers;
    if (table.imag.rows() != table.numbers.rows() || table.imag.cols() != table.numbers.cols())
      throw imag->failure("its shape differs from that of the real part");
  }
  set_numbers(table, key == "pixels", medium);
}

v1::Mesh mesh_at(const Folder& folder, const JsonNode& node, const LengthUnit& unit) {
  if (!node.is_object()) return read_mesh_file(folder, node.path(), unit);
  node.allow_keys({"nodes", "triangles"});
  return mesh_of(table_at(folder, node.at("nodes"), {}), table_at(folder, node.at("triangles"), {}),
                 unit);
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
  set_numbers(table, table.numbers.rows() > 1 && table.data_columns().size() > 1, medium);
}

void read_conductivity(const Folder& folder, const JsonNode& node, const LengthUnit& unit,
                       v1::Medium& medium) {
  if (node.is_object() && node.find("pixels")) {
    node.allow_keys({"pixels", "pixels_imag"});
    return read_cell_values(folder, node, "pixels", medium);
  }
  if (node.is_object()) {
    node.allow_keys({"pixels", "mesh", "values", "values_imag"});
    *medium.mutable_mesh() = mesh_at(folder, node.at("mesh"), unit);
    if (node.find("values")) read_cell_values(folder, node, "values", medium);
    return;
  }
  std::vector<std::string> parts;
  for (const JsonNode& part : node.is_list() ? node.items() : std::vector{node})
    parts.push_back(part.is_text() ? part.text() : fmt::format("{}", part.number_or_nan()));
  if (parts.empty() || parts.size() > 2)
    throw node.failure(
        R"(expected a number, an expression, [re, im], or an object with "pixels" or "mesh")");
  set_conductivity(parts, medium);
}

}  // namespace dtn::formats
