#include "formats/devices/device.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "formats/number.h"

namespace dtn::formats {

Eigen::VectorXd in_adjacent_order(const Eigen::Matrix<double, 16, 16>& by_drive_and_pair) {
  Eigen::VectorXd values(kBeltReadings);
  for (int next = 0, drive = 0; drive < kBeltElectrodes; ++drive) {
    for (int pair = 0; pair < kBeltElectrodes; ++pair) {
      if ((pair - drive + kBeltElectrodes + 1) % kBeltElectrodes > 2)
        values[next++] = by_drive_and_pair(drive, pair);
    }
  }
  return values;
}

Eigen::Matrix<double, 16, 16> unrotated(const Eigen::VectorXd& values) {
  constexpr int kPairs = kBeltElectrodes - 3;
  Eigen::Matrix<double, 16, 16> table = Eigen::Matrix<double, 16, 16>::Zero();
  for (int i = 0; i < kBeltReadings; ++i)
    table(i / kPairs, (i / kPairs + 2 + i % kPairs) % kBeltElectrodes) = values[i];
  return table;
}

std::optional<double> setting_in(std::string_view text, std::string_view name, char separator) {
  const std::string whole(text);
  for (const absl::string_view line : absl::StrSplit(whole, absl::ByAnyChar("\r\n"))) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(separator, 1));
    if (!absl::EndsWithIgnoreCase(absl::StripAsciiWhitespace(parts.first), std::string(name)))
      continue;
    const std::string value(absl::StripAsciiWhitespace(parts.second));
    return parse_number(absl::StrReplaceAll(value.substr(0, value.find(' ')), {{",", "."}}));
  }
  return std::nullopt;
}

}  // namespace dtn::formats
