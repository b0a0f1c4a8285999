#include "formats/points.h"

#include "formats/failure.h"
#include "formats/units.h"

namespace dtn::formats {
namespace {

// Relative to the points' extent. Single precision leaves less.
constexpr double kLevel = 1e-6;

void require_level(const Table& table, Index column, const Matrix& points) {
  const Matrix heights = table.finite({column});
  const double extent = (points.colwise().maxCoeff() - points.colwise().minCoeff()).maxCoeff();
  if (heights.maxCoeff() - heights.minCoeff() <= kLevel * extent) return;
  throw Failure("{}{} varies from {} to {}, but the points must lie in one plane, at one height",
                table.path,
                table.names.empty() ? " has 3 columns, and the third, as column z," : ": column z",
                heights.minCoeff(), heights.maxCoeff());
}

}  // namespace

LengthUnit::LengthUnit(const std::string& of_setup)
    : size_(size_of(of_setup)),
      name_("m"),
      converts_(!of_setup.empty()),
      advice_(R"(give the setup its unit, as in "units": {"length": "mm"})") {}

double LengthUnit::factor_for(const Table& table, Index column) {
  const std::optional<Unit> own =
      table.names.empty() ? std::nullopt : unit_in(table.names[column], Quantity::kLength);
  if (!own) return 1;
  if (!size_) {
    size_ = own->size;
    name_ = own->name;
  }
  if (converts_ || own->size == *size_) return own->size / *size_;
  throw Failure("{}: the column {} is in {}, but other lengths are in {}; {}", table.path,
                excerpt(table.names[column]), own->name, name_, advice_);
}

std::vector<Index> named_coordinates(const Table& table) {
  const std::optional<Index> x = table.find("x");
  const std::optional<Index> y = table.find("y");
  if (x && y) return {*x, *y};
  return {};
}

Matrix points_at(const Table& table, std::vector<Index> columns, LengthUnit& unit) {
  Matrix points = table.finite({columns[0], columns[1]});
  if (columns.size() > 2) require_level(table, columns[2], points);
  for (const Index axis : {0, 1}) points.col(axis) *= unit.factor_for(table, columns[axis]);
  return points;
}

Matrix points_in(const Table& table, LengthUnit& unit) {
  if (std::vector<Index> named = named_coordinates(table); !named.empty()) {
    if (const std::optional<Index> z = table.find("z")) named.push_back(*z);
    return points_at(table, named, unit);
  }
  const std::vector<Index> columns = table.data_columns();
  // Binary files often hold points as a row of x and a row of y.
  const Index rows = table.numbers.rows();
  if (table.lines.empty() && (rows == 2 || rows == 3) && std::ssize(columns) > rows)
    return points_in({.path = table.path, .numbers = table.finite(columns).transpose()}, unit);
  if (columns.size() != 2 && (columns.size() != 3 || !table.names.empty())) {
    throw Failure("{} has {} column{}; points need two, or a header that names x and y", table.path,
                  columns.size(), columns.size() == 1 ? "" : "s");
  }
  return points_at(table, columns, unit);
}

}  // namespace dtn::formats
