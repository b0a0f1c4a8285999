// Points in a table. `axes` is 2 for the plane, and 3 for a solid.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table.h"

namespace dtn::formats {

// The unit that the lengths of one domain or setup share.
class LengthUnit {
 public:
  // A domain has none of its own, so the first table that names one sets it.
  LengthUnit() = default;
  // A setup's `units.length`, which may be empty.
  explicit LengthUnit(const std::string& of_setup);

  // What turns the column's numbers into this unit. Throws if it is in another unit and the setup
  // names none, since the user's other lengths could then be in either.
  double factor_for(const Table& table, Index column);

 private:
  std::optional<double> size_;
  std::string name_;
  bool converts_ = false;
  std::string advice_ = "give them all in one unit";
};

// The columns called x and y, or none.
std::vector<Index> named_coordinates(const Table& table);
// In the plane, this throws if a third column is given, unless it is the same for all.
Matrix points_at(const Table& table, std::vector<Index> columns, LengthUnit& unit, int axes = 2);
// From the columns called x, y and z, or the only ones. In the plane, any z is left aside.
Matrix points_in(const Table& table, LengthUnit& unit, int axes = 2);
// 3 if its points have a z that varies.
int axes_in(const Table& table);

}  // namespace dtn::formats
