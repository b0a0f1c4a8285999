// Units as headers name them: "U (mV)", "U [mV]", "U/mV", "u_mV" or "U in millivolts".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtn::formats {

enum class Quantity : std::uint8_t { kLength, kCurrent, kVoltage, kResistance, kTime };

struct Unit {
  std::string name;
  Quantity quantity = Quantity::kLength;
  double size = 1;  // In SI.
};

std::optional<Unit> unit_called(const std::string& word);
// The last unit of that quantity among a title's words.
std::optional<Unit> unit_in(std::string_view title, Quantity quantity);
// The size of one of a setup's `units`, which is SI if it has no name.
double size_of(const std::string& name);

// The runs of letters, and the runs of digits.
std::vector<std::string> words_of(std::string_view title);

}  // namespace dtn::formats
