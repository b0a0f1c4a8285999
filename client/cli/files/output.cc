#include "client/cli/files/output.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <span>

#include "client/cli/failure.h"
#include "client/cli/files/json.h"
#include "client/cli/files/mat.h"
#include "client/cli/files/npy.h"
#include "formats/table_file.h"

namespace dtn::cli {
namespace {

using Eigen::Index;

// A spreadsheet would run text that starts like a formula.
std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

std::string cell(const Output::Column& column, Index row, Format format) {
  const auto* texts = std::get_if<std::vector<std::string>>(&column.cells);
  if (row < 0 || texts != nullptr) {
    const std::string& text = row < 0 ? column.name : (*texts)[row];
    return format == Format::kCsv ? csv_text(text) : text;
  }
  const double number = std::get<Eigen::VectorXd>(column.cells)[row];
  if (std::isnan(number)) return "NaN";
  if (format == Format::kCsv) return fmt::format("{}", number);
  return column.name.find("error") == std::string::npos ? fmt::format("{:.12g}", number)
                                                        : fmt::format("{:.1e}", number);
}

std::string as_rows(std::span<const Output::Column> columns, Format format, bool with_header) {
  if (columns.empty()) return "";
  const Index first = with_header && !columns.front().name.empty() ? -1 : 0;
  const Index rows =
      std::visit([](auto& cells) { return std::ssize(cells); }, columns.front().cells);
  std::vector<std::size_t> widths(columns.size(), 0);
  for (std::size_t j = 0; format == Format::kTable && j + 1 < columns.size(); ++j) {
    for (Index row = first; row < rows; ++row) {
      widths[j] = std::max(widths[j], cell(columns[j], row, format).size());
    }
  }
  const std::string_view separator = format == Format::kCsv ? "," : "  ";
  std::string text;
  for (Index row = first; row < rows; ++row) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      fmt::format_to(std::back_inserter(text), "{:{}}{}", cell(columns[j], row, format), widths[j],
                     j + 1 < columns.size() ? separator : "\n");
    }
  }
  return text;
}

void write_rows(const Output& output, Format format, std::ostream& to) {
  if (!output.columns_of_block || (format == Format::kTable && !output.columns.empty())) {
    to << as_rows(output.columns, format, true);
    return;
  }
  for (std::size_t k = 0; to && k < output.arrays.front().blocks(); ++k)
    to << as_rows(output.columns_of_block(k), format, k == 0);
}

}  // namespace

Format format_for(const std::string& path) {
  const std::string extension = formats::extension_of(path);
  if (extension == "csv") return Format::kCsv;
  if (extension == "json") return Format::kJson;
  if (extension == "npy") return Format::kNpy;
  if (extension == "mat") return Format::kMat;
  if (extension == "png") return Format::kPng;
  if (extension == "gif") return Format::kGif;
  if (extension == "vtk") return Format::kVtk;
  throw Failure(
      "cannot tell what to write to {}; end its name with .csv, .json, .npy, .mat, .png, .gif or "
      ".vtk",
      path);
}

void render(const Output& output, Format format, std::ostream& to) {
  if (format == Format::kJson) return write_json(output, to);
  if (format == Format::kTable || format == Format::kCsv) return write_rows(output, format, to);
  if (format == Format::kGif) {
    if (!output.animate) throw Failure("only images on pixels make a GIF; write .png or .json");
    return write_gif(output.animate(), to);
  }
  if (format == Format::kPng) {
    if (!output.draw) throw Failure("this command has no picture; write .csv or .json");
    to << as_png(output.draw());
    return;
  }
  if (format == Format::kVtk) {
    if (!output.locate)
      throw Failure("only bodies, grids and values at points make a VTK file; write .csv or .json");
    return write_vtk(output, to);
  }
  if (output.arrays.empty()) throw Failure("this command gives no array; write .csv or .json");
  if (format == Format::kNpy) return write_npy(output.arrays.front(), to);
  write_mat(output.arrays, to);
}

}  // namespace dtn::cli
