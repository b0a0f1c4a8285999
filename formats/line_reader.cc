#include "formats/line_reader.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>

#include "formats/number.h"

namespace dtn::formats {
namespace {

constexpr std::string_view kBetweenWords = " \t\r\n";

}  // namespace

LineReader::LineReader(std::string path, std::string_view text, std::string_view format)
    : path_(std::move(path)), rest_(text), format_(format) {
  if (rest_.starts_with("\uFEFF")) rest_.remove_prefix(3);
}

bool LineReader::at_end() const {
  return rest_.find_first_not_of(kBetweenWords) == std::string_view::npos;
}

LineReader::Words LineReader::words() {
  Words found;
  while (found.empty()) {
    if (rest_.empty()) throw cut_short();
    line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line_.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
    ++line_number_;
    for (std::size_t start = line_.find_first_not_of(kBetweenWords); start < line_.size();) {
      const std::size_t end = line_.find_first_of(kBetweenWords, start);
      found.push_back(line_.substr(start, end - start));
      start = line_.find_first_not_of(kBetweenWords, end);
    }
  }
  return found;
}

std::vector<double> LineReader::numbers(std::size_t least) {
  std::vector<double> found;
  for (const std::string_view word : words()) found.push_back(number(word));
  if (found.size() < least) throw failure(fmt::format("expected at least {} numbers", least));
  return found;
}

double LineReader::number(std::string_view word) const {
  const double found = parse_number(word).value_or(NAN);
  if (!std::isfinite(found)) throw unexpected("numbers");
  return found;
}

Failure LineReader::failure(std::string_view what) const {
  return Failure("{}, line {}: {}", path_, line_number_, what);
}

Failure LineReader::unexpected(std::string_view expected) const {
  return failure(fmt::format("expected {}, but found {}", expected, excerpt(line_)));
}

Failure LineReader::cut_short() const {
  return Failure("{} is cut short, or is not {}", path_, format_);
}

bool is_word(std::string_view word, std::string_view keyword) {
  return absl::EqualsIgnoreCase({word.data(), word.size()}, {keyword.data(), keyword.size()});
}

}  // namespace dtn::formats
