#include "formats/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>

#include "formats/failure.h"

namespace dtn::formats {
namespace {

template <typename Number>
double decode(const char* bytes, bool swapped) {
  std::array<char, sizeof(Number)> copy{};
  std::copy_n(bytes, copy.size(), copy.begin());
  if (swapped) std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<Number>(copy));
}

struct Type {
  std::size_t size = 0;  // Of each part.
  double (*read)(const char*, bool) = nullptr;
  std::size_t parts = 1;
};

template <typename Number>
Type type_of(std::size_t parts = 1) {
  return {sizeof(Number), decode<Number>, parts};
}

Type find_type(const std::string& path, std::string_view description) {
  static const std::map<std::string_view, Type> types{
      {"f8", type_of<double>()},        {"f4", type_of<float>()},
      {"c16", type_of<double>(2)},      {"c8", type_of<float>(2)},
      {"i8", type_of<std::int64_t>()},  {"i4", type_of<std::int32_t>()},
      {"i2", type_of<std::int16_t>()},  {"i1", type_of<std::int8_t>()},
      {"u8", type_of<std::uint64_t>()}, {"u4", type_of<std::uint32_t>()},
      {"u2", type_of<std::uint16_t>()}, {"u1", type_of<std::uint8_t>()},
      {"b1", type_of<std::uint8_t>()}};
  const auto found = description.empty() ? types.end() : types.find(description.substr(1));
  if (found == types.end())
    throw Failure("{} holds the type {}; save an array of plain numbers", path,
                  excerpt(description));
  return found->second;
}

// The text between the first `open` after the key and the next `close`.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
  const auto start = header.find(open, header.find(':', header.find(key)));
  if (start == std::string_view::npos) return {};
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

std::array<Index, 2> shape_in(const std::string& path, std::string_view header) {
  std::vector<Index> extents;
  const std::string text(entry(header, "'shape'", '(', ')'));
  for (const absl::string_view word : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    int extent = 0;
    if (!absl::SimpleAtoi(word, &extent) || extent < 0)
      throw Failure("{} has a damaged npy header", path);
    extents.push_back(extent);
  }
  if (extents.size() > 2) std::erase(extents, 1);
  if (extents.size() > 2)
    throw Failure("{} has the shape ({}); it may have two dimensions at most", path,
                  fmt::join(extents, ", "));
  extents.resize(2, 1);
  return {extents[0], extents[1]};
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
  const Type type = find_type(path, description);
  const auto [rows, cols] = shape_in(path, header);
  const std::string_view data = bytes.substr(start + header.size());
  if (data.size() / (type.size * type.parts) != static_cast<std::size_t>(rows * cols)) {
    throw Failure("{} is cut short or damaged: it has {} bytes for {} x {} numbers", path,
                  data.size(), rows, cols);
  }
  const bool by_columns = entry(header, "'fortran_order'", ' ', ',') == "True";
  Table table{.path = path,
              .numbers = Matrix(rows, cols),
              .imag = type.parts == 2 ? Matrix(rows, cols) : Matrix()};
  for (Index k = 0; k < rows * cols; ++k) {
    const Index slot = by_columns ? k % rows * cols + k / rows : k;
    const char* number = &data[k * type.size * type.parts];
    table.numbers.data()[slot] = type.read(number, description[0] == '>');
    if (type.parts == 2)
      table.imag.data()[slot] = type.read(number + type.size, description[0] == '>');
  }
  return table;
}

}  // namespace dtn::formats
