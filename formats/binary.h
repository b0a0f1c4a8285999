// Numbers as binary files store them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

namespace dtn::formats {

template <typename Number>
double decode(const char* bytes, bool big_endian = false) {
  std::array<char, sizeof(Number)> copy{};
  std::copy_n(bytes, copy.size(), copy.begin());
  if (big_endian) std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<Number>(copy));
}

struct NumberType {
  std::size_t size = 0;  // Of each part.
  double (*read)(const char*, bool big_endian) = nullptr;
  std::size_t parts = 1;
};

// From NumPy's code for it, such as "f8" or "u1".
std::optional<NumberType> number_type(std::string_view code);

}  // namespace dtn::formats
