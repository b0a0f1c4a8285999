#include "formats/points.h"

#include "formats/failure.h"
#include "formats/units.h"

namespace dtn::formats {
namespace {

// Relative to the points' extent. Single precision leaves less.
constexpr double kLevel = 1e-6;

bool is_level(const Table& table, const std::vector<Index>& columns) {
  if (columns.size() < 3) return true;
  const Matrix points = table.finite(columns);
  const Eigen::RowVector3d extent = points.colwise().maxCoeff() - points.colwise().minCoeff();
  return extent.z() <= kLevel * std::max(extent.x(), extent.y());
}

Failure not_level(const Table& table, Index column) {
  return Failure("{}{} varies from {} to {}, but the points must lie in one plane, at one height",
                 table.path,
                 table.names.empty() ? " has 3 columns, and the third, as column z," : ": column z",
                 table.numbers.col(column).minCoeff(), table.numbers.col(column).maxCoeff());
}

// Binary files often hold points as a row of x and a row of y.
Table with_a_row_for_each_point(const Table& table) {
  const std::vector<Index> columns = table.data_columns();
  const Index rows = table.numbers.rows();
  if (!table.names.empty() || !table.lines.empty() || (rows != 2 && rows != 3) ||
      std::ssize(columns) <= rows)
    return table;
  return {.path = table.path, .numbers = table.finite(columns).transpose()};
}

std::vector<Index> coordinate_columns(const Table& table, int axes) {
  std::vector<Index> columns = named_coordinates(table);
  if (!columns.empty()) {
    if (const std::optional<Index> z = table.find("z")) columns.push_back(*z);
    return columns;
  }
  columns = table.data_columns();
  if (std::ssize(columns) == axes || (columns.size() == 3 && table.names.empty())) return columns;
  throw Failure("{} has {} column{}; {}", table.path, columns.size(),
                columns.size() == 1 ? "" : "s",
                axes == 2 ? "points need two, or a header that names x and y"
                          : "a solid's points need three, or a header that names x, y and z");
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

Matrix points_at(const Table& table, std::vector<Index> columns, LengthUnit& unit, int axes) {
  if (std::ssize(columns) < axes)
    throw Failure("{} has no column z, which a solid's points need", table.path);
  if (axes == 2 && !is_level(table, columns)) throw not_level(table, columns[2]);
  columns.resize(axes);
  Matrix points = table.finite(columns);
  for (int axis = 0; axis < axes; ++axis) points.col(axis) *= unit.factor_for(table, columns[axis]);
  return points;
}

Matrix points_in(const Table& table, LengthUnit& unit, int axes) {
  // Two points of a solid must not be taken for a row of x and a row of y.
  const Table upright = table.numbers.cols() == axes ? table : with_a_row_for_each_point(table);
  return points_at(upright, coordinate_columns(upright, axes), unit, axes);
}

int axes_in(const Table& table) {
  const Table upright = with_a_row_for_each_point(table);
  const int most = upright.data_columns().size() > 2 ? 3 : 2;
  return is_level(upright, coordinate_columns(upright, most)) ? 2 : 3;
}

}  // namespace dtn::formats
