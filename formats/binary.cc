#include "formats/binary.h"

#include <cstdint>
#include <map>

namespace dtn::formats {
namespace {

template <typename Number>
NumberType type_of(std::size_t parts = 1) {
  return {sizeof(Number), decode<Number>, parts};
}

}  // namespace

std::optional<NumberType> number_type(std::string_view code) {
  static const std::map<std::string_view, NumberType> types{
      {"f8", type_of<double>()},        {"f4", type_of<float>()},
      {"c16", type_of<double>(2)},      {"c8", type_of<float>(2)},
      {"i8", type_of<std::int64_t>()},  {"i4", type_of<std::int32_t>()},
      {"i2", type_of<std::int16_t>()},  {"i1", type_of<std::int8_t>()},
      {"u8", type_of<std::uint64_t>()}, {"u4", type_of<std::uint32_t>()},
      {"u2", type_of<std::uint16_t>()}, {"u1", type_of<std::uint8_t>()},
      {"b1", type_of<std::uint8_t>()}};
  const auto found = types.find(code);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dtn::formats
