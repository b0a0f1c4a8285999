// The Manchester LCT's text files, of one frame each. After lines of settings, which start with #,
// each line has a real voltage, an imaginary voltage and a current. The last line is repeated.

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "formats/devices/device.h"
#include "formats/failure.h"
#include "formats/number.h"

namespace dtn::formats {
namespace {

constexpr int kMostLctElectrodes = 64;

int lct_electrodes(std::string_view text) {
  const double count = setting_in(text, "#Electrodes", ',').value_or(0);
  if (!(count >= 4 && count <= kMostLctElectrodes) || count != std::floor(count))
    throw Failure("its header needs a line \"#Electrodes, N\", with N from 4 to {}",
                  kMostLctElectrodes);
  return static_cast<int>(count);
}

void require_known_settings(const std::string& line) {
  const auto is_unless = [&](const char* setting, const char* known) {
    return absl::StartsWithIgnoreCase(line, setting) &&
           !absl::StrContains(absl::AsciiStrToLower(line), known);
  };
  if (is_unless("#Strategy", "adjacent") || is_unless("#Vector", "vr vi i") ||
      is_unless("#Normalised", " no"))
    throw Failure("its setting {} is not known", excerpt(line));
}

// A row for each measurement.
Matrix lct_rows(std::string_view text) {
  const Index electrodes = lct_electrodes(text);
  const Index wanted = electrodes * (electrodes - 3);
  std::vector<double> numbers;
  const std::string whole(text.substr(std::min(text.find('#'), text.size())));
  for (const absl::string_view raw :
       absl::StrSplit(whole, absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    const std::string line(absl::StripAsciiWhitespace(raw));
    require_known_settings(line);
    if (line.starts_with('#')) continue;
    const std::size_t before = numbers.size();
    for (const absl::string_view word :
         absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty()))
      numbers.push_back(parse_number(std::string(word)).value_or(INFINITY));
    if (numbers.size() == before + 3 &&
        std::ranges::none_of(numbers.begin() + static_cast<Index>(before), numbers.end(),
                             [](double x) { return std::isinf(x); }))
      continue;
    throw Failure("the line at byte {} is truncated or is not three numbers: {}",
                  text.size() - whole.size() + (raw.data() - whole.data()), excerpt(line));
  }
  const Index lines = std::ssize(numbers) / 3;
  if (lines < wanted) {
    throw Failure("it is truncated: it ends at byte {}, after {} of its {} measurements",
                  text.size(), lines, wanted);
  }
  if (lines > wanted + 1)
    throw Failure("it has {} measurements, but {} electrodes give {}", lines, electrodes, wanted);
  return Matrix::Map(numbers.data(), wanted, 3);
}

v1::Recording describe_manchester(const FileStart& file) {
  if (!is_manchester_text(file.head)) {
    throw Failure(
        "{} is no device's recording: those are get, eit and raw files, and text that starts with "
        "#MEAS",
        file.path);
  }
  if (std::cmp_greater(file.size, FileStart::kHeadBytes))
    throw Failure("{} has {} bytes, which is too many for one frame", file.path, file.size);
  v1::Recording recording;
  recording.set_device("Manchester LCT");
  recording.set_frame_bytes(file.size);
  try {
    // Each line's own current is noisier than its voltages.
    recording.mutable_protocol()->set_current(lct_rows(file.head).col(2).mean());
    recording.set_electrodes(lct_electrodes(file.head));
  } catch (const Failure& failure) {
    throw Failure("{}: {}", file.path, failure.what());
  }
  return recording;
}

Eigen::VectorXcd decode_manchester(std::string_view frame) {
  const Matrix rows = lct_rows(frame);
  Eigen::VectorXcd values = rows.col(0);
  values.imag() = rows.col(1);
  return values;
}

}  // namespace

bool is_manchester_text(std::string_view head) {
  const std::size_t start = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  const std::string_view line = head.substr(std::min(start, head.size()), 6);
  return absl::StripAsciiWhitespace(std::string(line)) == "#MEAS";
}

Device manchester() { return {describe_manchester, decode_manchester}; }

}  // namespace dtn::formats
