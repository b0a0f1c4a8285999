// What each column of a table of measurements holds, by its title.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/files/disk.h"
#include "formats/units.h"

namespace dtn::cli {

enum class Role : std::uint8_t {
  kUnknown,
  kVoltage,
  kResistance,
  kCurrent,
  kValidity,  // 0 for a value that is to be left out.
  kError,
  kLabel,  // An electrode, an index, a time, or anything else that has no bearing on the values.
};

struct Heading {
  Role role = Role::kUnknown;
  std::optional<formats::Unit> unit;
  bool imaginary = false;
  bool numbered = false;
  // The words that are left without digits, unit and part. The columns of a series share them.
  std::string stem;

  // What turns the column's numbers into a unit of this size, which is theirs unless they name one.
  double factor_to(double size) const { return unit ? unit->size / size : 1; }
};

// One for each column of a table with a header.
std::vector<Heading> headings_of(const Table& table);
std::vector<Index> columns_with(const std::vector<Heading>& headings, Role role);

// Those of source, sink, plus and minus, or none.
std::vector<Index> electrode_columns(const Table& table);

// Whether the first cells of the rows say what those hold, as a header would.
bool has_headings_in_rows(const Table& table);

}  // namespace dtn::cli
