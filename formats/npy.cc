#include "formats/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "formats/binary.h"
#include "formats/failure.h"

namespace dtn::formats {
namespace {

NumberType find_type(const std::string& path, std::string_view description) {
  const auto found = description.empty() ? std::nullopt : number_type(description.substr(1));
  if (!found)
    throw Failure("{} holds the type {}; save an array of plain numbers", path,
                  excerpt(description));
  return *found;
}

// The text between the first `open` after the key and the next `close`.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
  const auto start = header.find(open, header.find(':', header.find(key)));
  if (start == std::string_view::npos) return {};
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

// Layers, rows and columns.
std::array<Index, 3> shape_in(const std::string& path, std::string_view header) {
  std::vector<Index> extents;
  const std::string text(entry(header, "'shape'", '(', ')'));
  for (const absl::string_view word : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    int extent = 0;
    if (!absl::SimpleAtoi(word, &extent) || extent < 0)
      throw Failure("{} has a damaged npy header", path);
    extents.push_back(extent);
  }
  if (extents.size() > 2) std::erase(extents, 1);
  if (extents.size() > 3)
    throw Failure("{} has the shape ({}); it may have two dimensions at most, or three for voxels",
                  path, fmt::join(extents, ", "));
  if (extents.size() == 3) return {extents[0], extents[1], extents[2]};
  extents.resize(2, 1);
  return {1, extents[0], extents[1]};
}

}  // namespace

Table parse_npy(const std::string& path, std::string_view bytes) {
  if (!bytes.starts_with(kNpyMagic) || bytes.size() < 12)
    throw Failure("{} is not an npy file", path);
  const bool first_version = bytes[6] == 1;
  const std::size_t start = first_version ? 10 : 12;
  const auto length = static_cast<std::size_t>(
      (first_version ? decode<std::uint16_t> : decode<std::uint32_t>)(&bytes[8], false));
  const std::string_view header = bytes.substr(start, length);
  const std::string_view description = entry(header, "'descr'", '\'', '\'');
  const NumberType type = find_type(path, description);
  const auto [layers, rows, cols] = shape_in(path, header);
  const std::string_view data = bytes.substr(start + header.size());
  const auto count = static_cast<Index>(data.size() / (type.size * type.parts));
  if (static_cast<double>(count) !=
      static_cast<double>(layers * rows) * static_cast<double>(cols)) {
    throw Failure("{} is cut short or damaged: it has {} bytes for {} x {} numbers", path,
                  data.size(), layers * rows, cols);
  }
  if (count == 0) return {.path = path};
  const bool by_columns = entry(header, "'fortran_order'", ' ', ',') == "True";
  Table table{.path = path, .layers = layers};
  for (std::size_t part = 0; part < type.parts; ++part) {
    Matrix numbers(layers * rows, cols);
    for (Index k = 0; k < count; ++k)
      numbers(k) = type.read(&data[(k * type.parts + part) * type.size], description[0] == '>');
    (part == 0 ? table.numbers : table.imag) =
        by_columns ? from_column_major(numbers.data(), layers, rows, cols) : std::move(numbers);
  }
  return table;
}

}  // namespace dtn::formats
