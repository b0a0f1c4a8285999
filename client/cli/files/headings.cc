#include "client/cli/files/headings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

namespace dtn::cli {
namespace {

using formats::Quantity;
using formats::Unit;
using Words = std::vector<std::string>;

constexpr auto kErrors =
    "err error errors iperr std stdev stddev stderr sd dev deviation sigma variance uncertainty "
    "noise "
    "snr quality contact";
constexpr auto kCounts = "index idx ind id no nr num number count counter pattern time timestamp";
constexpr auto kCurrents = "i iab current currents curr";
constexpr auto kResistances = "r z res resistance resistances impedance impedances";
constexpr auto kVoltages =
    "u v du dv umn vmn uel voltage voltages value values val potential magnitude";
constexpr auto kLabels =
    "a b m n j k t source sink plus minus electrode drive injection stim row line step seq sample "
    "channel ch date datetime elapsed unnamed temp temperature rhoa ip sp";
// These count the measurements in some files, and hold them in others.
constexpr auto kCountsOrVoltages =
    "frame measurement measurements meas reading readings data ref reference";
constexpr auto kFrequencies = "f freq frequency";
constexpr auto kRealParts = "re real";
constexpr auto kImaginaryParts = "im imag imaginary";

bool is_in(const std::string& word, const char* list) {
  return absl::StrContains(absl::StrCat(" ", list, " "), absl::StrCat(" ", word, " "));
}

// A single letter means something only at the start.
bool mentions(const Words& words, const char* list) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return (word.size() > 1 || &word == &words.front()) && is_in(word, list);
  });
}

Role role_by_name(const Words& words) {
  using enum Role;
  for (const auto& [list, role] : {std::pair(kErrors, kError),
                                   {kCounts, kLabel},
                                   {kCurrents, kCurrent},
                                   {kResistances, kResistance},
                                   {kVoltages, kVoltage},
                                   {"valid", kValidity},
                                   {kLabels, kLabel}}) {
    if (mentions(words, list)) return role;
  }
  return kUnknown;
}

bool is_electrical(Role role) {
  return role == Role::kVoltage || role == Role::kResistance || role == Role::kCurrent;
}

// What follows a bracket or a slash, where a unit would stand.
Words remark_in(const std::string& title) {
  Words words =
      formats::words_of(title.substr(std::min(title.find_first_of("([{/"), title.size())));
  std::erase_if(words, [](const std::string& word) {
    const std::string lower = absl::AsciiStrToLower(word);
    return absl::ascii_isdigit(word[0]) || is_in(lower, kRealParts) ||
           is_in(lower, kImaginaryParts) || is_in(lower, "in part rms");
  });
  return words;
}

// A unit says more than a name, but a lone A or V may be part of the name, as in "electrode A".
void add_unit(const std::string& title, const Words& remark, Heading& heading) {
  for (const auto& [quantity, role] : {std::pair(Quantity::kTime, Role::kLabel),
                                       {Quantity::kCurrent, Role::kCurrent},
                                       {Quantity::kVoltage, Role::kVoltage},
                                       {Quantity::kResistance, Role::kResistance}}) {
    const std::optional<Unit> unit = formats::unit_in(title, quantity);
    if (!unit || (role == Role::kLabel && is_electrical(heading.role))) continue;
    if (unit->name.size() == 1 && heading.role != role && remark != Words{unit->name}) continue;
    heading.role = role;
    if (role != Role::kLabel) heading.unit = unit;
  }
}

Heading heading_of(const std::string& title) {
  Heading heading;
  Words words;
  bool is_part = false;
  for (const std::string& word : formats::words_of(absl::AsciiStrToLower(title))) {
    if (absl::ascii_isdigit(word[0])) {
      heading.numbered = true;
    } else if (is_in(word, kRealParts) || is_in(word, kImaginaryParts)) {
      is_part = true;
      heading.imaginary = is_in(word, kImaginaryParts);
    } else {
      words.push_back(word);
    }
  }
  heading.role = role_by_name(words);
  if (heading.role == Role::kError) return heading;
  if (heading.role == Role::kUnknown && (is_part || mentions(words, kCountsOrVoltages)))
    heading.role = Role::kVoltage;
  if (words.empty() && !is_part && !heading.numbered) heading.role = Role::kLabel;
  const Words remark = remark_in(title);
  add_unit(title, remark, heading);
  const bool understood = remark.empty() || (heading.unit && remark == Words{heading.unit->name});
  // Without a stem or a number, it cannot pass for values in any other way either.
  if (!understood && heading.role != Role::kLabel) return {};
  if (heading.unit) std::erase(words, absl::AsciiStrToLower(heading.unit->name));
  for (const std::string& word : words) heading.stem += word;
  return heading;
}

// For the titles that only the numbers below them can settle.
bool is_label(const Table& table, Index column, const Heading& heading) {
  const Eigen::ArrayXd numbers = table.numbers.col(column);
  if (heading.unit || heading.numbered || table.names.size() == 1) return false;
  const bool whole = (numbers == numbers.round()).all();
  if (is_in(heading.stem, kCountsOrVoltages)) return whole;
  if (heading.stem == "i") {
    const auto steps = numbers.tail(numbers.size() - 1) - numbers.head(numbers.size() - 1);
    const bool counts = numbers.size() > 1 ? (steps == 1).all() : numbers[0] == 0;
    return whole && (counts || table.find("j"));
  }
  // Frames at different frequencies are not of one body.
  return mentions(formats::words_of(absl::AsciiStrToLower(table.names[column])), kFrequencies) &&
         (numbers == numbers[0]).all();
}

}  // namespace

std::vector<Heading> headings_of(const Table& table) {
  std::vector<Heading> headings;
  const std::vector<Index> numeric = table.data_columns();
  for (Index column = 0; column < std::ssize(table.names); ++column) {
    Heading& heading = headings.emplace_back(heading_of(table.names[column]));
    const bool remarks = !std::ranges::binary_search(numeric, column) &&
                         !is_in(heading.stem, "unit units") &&
                         (!is_electrical(heading.role) || is_in(heading.stem, kCountsOrVoltages));
    if (remarks || is_label(table, column, heading)) heading = {.role = Role::kLabel};
  }
  for (const Index column : electrode_columns(table)) headings[column] = {.role = Role::kLabel};
  return headings;
}

std::vector<Index> columns_with(const std::vector<Heading>& headings, Role role) {
  std::vector<Index> columns;
  for (Index column = 0; column < std::ssize(headings); ++column) {
    if (headings[column].role == role) columns.push_back(column);
  }
  return columns;
}

std::vector<Index> electrode_columns(const Table& table) {
  for (const auto& names :
       {std::array{"source", "sink", "plus", "minus"}, std::array{"a", "b", "m", "n"},
        std::array{"c1", "c2", "p1", "p2"}, std::array{"i+", "i-", "v+", "v-"}}) {
    const auto is_there = [&](const char* name) {
      return std::ranges::any_of(
          table.names, [&](const std::string& title) { return formats::is_called(title, name); });
    };
    if (!std::ranges::all_of(names, is_there)) continue;
    std::vector<Index> columns;
    columns.reserve(names.size());
    for (const char* name : names) columns.push_back(table.find(name).value_or(0));
    return columns;
  }
  return {};
}

bool has_headings_in_rows(const Table& table) {
  return electrode_columns(table).empty() &&
         std::ranges::any_of(table.row_names, [](const std::string& name) {
           const Heading heading = heading_of(name);
           return heading.unit || heading.role == Role::kError || is_in(heading.stem, kCurrents) ||
                  (!heading.numbered && !heading.stem.empty() && heading.role != Role::kUnknown &&
                   !is_in(heading.stem, kCountsOrVoltages));
         });
}

}  // namespace dtn::cli
