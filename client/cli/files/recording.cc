#include "client/cli/files/recording.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

#include "client/cli/failure.h"
#include "client/cli/files/headings.h"

namespace dtn::cli {
namespace {

using formats::Quantity;
using formats::size_of;

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

Matrix scaled_columns(const Table& table, const std::vector<Heading>& headings,
                      const std::vector<Index>& columns, double unit) {
  Matrix numbers = table.with_gaps(columns);
  for (Index k = 0; const Index column : columns)
    numbers.col(k++) *= headings[column].factor_to(unit);
  return numbers;
}

// A unit that stands above the header may belong to any column, or to none.
void require_units_in_header(const Table& table, Quantity quantity, double assumed) {
  std::string before;
  for (const std::string& word : formats::words_of(table.caption)) {
    const std::optional<formats::Unit> unit = formats::unit_called(word);
    const bool is_setting = absl::ascii_isdigit(before[0]);  // As in "range: 500 mV".
    if (unit && unit->quantity == quantity && unit->size != assumed && word.size() > 1 &&
        !is_setting) {
      throw Failure(
          "{} mentions {} above its numbers, but not for which column; put it in the header, as in "
          "\"NAME ({})\", or in the setup's units",
          table.path, word, word);
    }
    before = word;
  }
}

Table with_rows_as_columns(const Table& table) {
  std::vector<Index> columns(table.numbers.cols() - 1);
  std::iota(columns.begin(), columns.end(), 1);
  return {.path = table.path,
          .names = table.row_names,
          .numbers = table.with_gaps(columns).transpose(),
          .caption = fmt::format("{} {}", table.caption, fmt::join(table.names, " x "))};
}

class Reader {
 public:
  // `noun` is what the user's file has where the table has a column.
  Reader(const Table& table, const v1::Units& units, std::string_view noun)
      : table_(table), units_(units), noun_(noun), headings_(headings_of(table)) {}

  Recording read() && {
    choose_values();
    if (const auto unknown = columns_with(headings_, Role::kUnknown); !unknown.empty()) {
      throw Failure(
          "{}: cannot tell what the {} {} holds, or in which unit; remove it, or call it value, "
          "resistance, current, error, index or time",
          table_.path, noun_, excerpt(table_.names[unknown.front()]));
    }
    const bool resistances = !columns_with(headings_, Role::kResistance).empty();
    Recording recording{.real = part(resistances, false),
                        .imag = part(resistances, true),
                        .of_resistances = resistances};
    const Index count = recording.real.cols();
    if (count == 0) throw Failure("{} has no {} of voltages or resistances", table_.path, noun_);
    if (recording.imag.size() > 0 && recording.imag.cols() != count)
      throw Failure("{} has {} real parts and {} imaginary ones", table_.path, count,
                    recording.imag.cols());
    recording.currents = resistances ? Matrix::Ones(recording.real.rows(), count) : currents(count);
    for (const Index column : columns_with(headings_, Role::kValidity))
      recording.real = (table_.finite({column}).replicate(1, count).array() == 0)
                           .select(kMissing, recording.real);
    return recording;
  }

 private:
  bool has_numbers(Role role) const {
    return (table_.numbers(Eigen::all, columns_with(headings_, role)).array().abs() > 0).any();
  }

  void set_aside(Role role) {
    for (const Index column : columns_with(headings_, role)) headings_[column].role = Role::kLabel;
  }

  // Leaves voltages or resistances, but not both. Some programs write zeros for what they lack.
  void choose_values() {
    if (has_numbers(Role::kResistance)) {
      set_aside(has_numbers(Role::kVoltage) && has_numbers(Role::kCurrent) ? Role::kResistance
                                                                           : Role::kVoltage);
    } else if (has_numbers(Role::kVoltage)) {
      set_aside(Role::kResistance);
    }
    if (!columns_with(headings_, Role::kVoltage).empty() ||
        !columns_with(headings_, Role::kResistance).empty())
      return;
    // With no better, a numbered series holds them, or a plain name that is the only one.
    for (Heading& heading : headings_) {
      const bool alone =
          headings_.size() == 1 && !heading.stem.empty() && heading.role == Role::kUnknown;
      const bool is_free = heading.role == Role::kUnknown || heading.role == Role::kLabel;
      if (alone || (heading.numbered && is_free && heading.stem != "unnamed"))
        heading.role = Role::kVoltage;
    }
  }

  Matrix part(bool resistances, bool imaginary) const {
    std::vector<Index> columns =
        columns_with(headings_, resistances ? Role::kResistance : Role::kVoltage);
    std::erase_if(columns, [&](Index column) { return headings_[column].imaginary != imaginary; });
    const double volts = size_of(units_.voltage());
    const double unit = resistances ? 1 : volts;
    for (const Index column : columns) {
      if (headings_[column].stem == headings_[columns.front()].stem) continue;
      throw Failure(
          "{}: the {}s {} and {} could both hold the values; remove one, or number them as frames, "
          "as "
          "in value1 and value2",
          table_.path, noun_, excerpt(table_.names[columns.front()]),
          excerpt(table_.names[column]));
    }
    require_units_for_all(columns);
    if (!columns.empty() && !headings_[columns.front()].unit)
      require_units_in_header(table_, resistances ? Quantity::kResistance : Quantity::kVoltage,
                              unit);
    return scaled_columns(table_, headings_, columns, unit) *
           (resistances ? size_of(units_.current()) / volts : 1);
  }

  // Beside "real (mV)", a plain "imag" is hardly in volts.
  void require_units_for_all(const std::vector<Index>& columns) const {
    for (const Index column : columns) {
      if (headings_[column].unit) continue;
      const auto other = std::ranges::find_if(headings_, [&](const Heading& heading) {
        return heading.role == headings_[column].role && heading.unit;
      });
      if (other == headings_.end()) return;
      throw Failure("{}: the {} {} needs a unit, since others like it have one", table_.path, noun_,
                    excerpt(table_.names[column]));
    }
  }

  Matrix currents(Index count) const {
    Matrix given = currents_in(table_, units_);
    if (given.cols() == 1) return given.replicate(1, count);
    if (given.cols() == 0 || given.cols() == count) return given;
    throw Failure("{} has {} {}s of currents for {} of values", table_.path, given.cols(), noun_,
                  count);
  }

  const Table& table_;
  const v1::Units& units_;
  std::string_view noun_;
  std::vector<Heading> headings_;
};

}  // namespace

Matrix currents_in(const Table& table, const v1::Units& units) {
  const std::vector<Heading> headings = headings_of(table);
  const std::vector<Index> columns = columns_with(headings, Role::kCurrent);
  const double amperes = size_of(units.current());
  if (!columns.empty() && !headings[columns.front()].unit)
    require_units_in_header(table, Quantity::kCurrent, amperes);
  return scaled_columns(table, headings, columns, amperes);
}

Recording recording_in(const Table& table, const v1::Units& units) {
  table.require_clear_commas();
  if (table.numbers.cols() > 1 && has_headings_in_rows(table))
    return Reader(with_rows_as_columns(table), units, "row").read();
  if (!table.names.empty()) return Reader(table, units, "column").read();
  require_units_in_header(table, Quantity::kVoltage, size_of(units.voltage()));
  const std::vector<Index> columns = table.data_columns();
  table.require_numbers(columns);
  return {.real = table.numbers(Eigen::all, columns), .imag = table.imag};
}

}  // namespace dtn::cli
