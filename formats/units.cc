#include "formats/units.h"

#include <absl/strings/ascii.h>

#include <array>
#include <map>

namespace dtn::formats {
namespace {

using enum Quantity;

// Micro and ohm each have two code points.
constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                               {"mega", 1e6},
                                                                               {"k", 1e3},
                                                                               {"kilo", 1e3},
                                                                               {"d", 1e-1},
                                                                               {"c", 1e-2},
                                                                               {"centi", 1e-2},
                                                                               {"m", 1e-3},
                                                                               {"milli", 1e-3},
                                                                               {"u", 1e-6},
                                                                               {"\u00B5", 1e-6},
                                                                               {"\u03BC", 1e-6},
                                                                               {"micro", 1e-6},
                                                                               {"n", 1e-9},
                                                                               {"nano", 1e-9}});

std::optional<Quantity> quantity_in(std::string_view base) {
  static const std::map<std::string_view, Quantity> bases{
      {"m", kLength},          {"meter", kLength},      {"metre", kLength},   {"a", kCurrent},
      {"amp", kCurrent},       {"ampere", kCurrent},    {"v", kVoltage},      {"volt", kVoltage},
      {"\u03A9", kResistance}, {"\u2126", kResistance}, {"ohm", kResistance}, {"s", kTime},
      {"sec", kTime},          {"second", kTime}};
  if (base.size() > 3 && base.ends_with('s')) base.remove_suffix(1);
  const auto found = bases.find(base);
  return found == bases.end() ? std::nullopt : std::optional(found->second);
}

bool is_letter(char c) { return absl::ascii_isalpha(c) || !absl::ascii_isascii(c); }

}  // namespace

std::optional<Unit> unit_called(const std::string& word) {
  const std::string lower = absl::AsciiStrToLower(word);
  if (lower == "in" || lower == "inch" || lower == "inches") return Unit{word, kLength, 0.0254};
  if (lower == "ft" || lower == "feet") return Unit{word, kLength, 0.3048};
  // These are differences, and a header in capitals cannot tell milliohms from megohms.
  if (lower == "dv" || lower == "da" || word.starts_with("MOHM")) return std::nullopt;
  for (const auto& [prefix, size] : kPrefixes) {
    if (!lower.starts_with(prefix)) continue;
    const std::optional<Quantity> quantity = quantity_in(lower.substr(prefix.size()));
    if (!quantity) continue;
    // "MV", "MA" and "MM" are capitals, since nobody measures a body in megavolts.
    const bool mega = quantity == kResistance && prefix == "m" && word[0] == 'M';
    return Unit{word, *quantity, mega ? 1e6 : size};
  }
  return std::nullopt;
}

std::optional<Unit> unit_in(std::string_view title, Quantity quantity) {
  const std::vector<std::string> words = words_of(title);
  std::optional<Unit> found;
  for (const std::string& word : words) {
    const bool is_name = word.size() == 1 && title.starts_with(word) && &word == &words.front();
    const bool is_preposition = word == "in" && &word != &words.back();
    const std::optional<Unit> unit = is_name || is_preposition ? std::nullopt : unit_called(word);
    if (unit && unit->quantity == quantity) found = unit;
  }
  return found;
}

double size_of(const std::string& name) { return unit_called(name).value_or(Unit()).size; }

std::vector<std::string> words_of(std::string_view title) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : title) {
    const bool letter = is_letter(c);
    if (letter || absl::ascii_isdigit(c)) {
      if (letter ? !is_letter(before) : !absl::ascii_isdigit(before)) words.emplace_back();
      words.back() += c;
    }
    before = c;
  }
  return words;
}

}  // namespace dtn::formats
