#include "formats/table.h"

#include <absl/strings/ascii.h>

#include "formats/failure.h"

namespace dtn::formats {

Matrix from_column_major(const double* numbers, Index layers, Index rows, Index cols) {
  return Matrix::NullaryExpr(layers * rows, cols, [=](Index i, Index j) {
    return numbers[i / rows + layers * (i % rows + rows * j)];
  });
}

bool has_numbered_edges(const Matrix& numbers) {
  const auto counts_up = [](const Eigen::VectorXd& labels) {
    const auto last = static_cast<double>(labels.size() - 1);
    return labels.size() > 0 && (labels[0] == 0 || labels[0] == 1) &&
           labels.isApprox(Eigen::VectorXd::LinSpaced(labels.size(), labels[0], labels[0] + last));
  };
  return numbers.size() > 0 && std::isnan(numbers(0, 0)) &&
         counts_up(numbers.row(0).tail(numbers.cols() - 1)) &&
         counts_up(numbers.col(0).tail(numbers.rows() - 1));
}

bool is_called(const std::string& title, std::string_view name) {
  return absl::AsciiStrToLower(title.substr(0, name.size())) == name &&
         !absl::ascii_isalnum(title[name.size()]);
}

std::optional<Index> Table::find(std::string_view name) const {
  std::vector<Index> exact;
  std::vector<Index> remarked;
  for (Index column = 0; column < std::ssize(names); ++column) {
    if (is_called(names[column], name))
      (names[column].size() == name.size() ? exact : remarked).push_back(column);
  }
  const std::vector<Index>& found = exact.empty() ? remarked : exact;
  if (found.size() > 1) {
    throw Failure("{}: columns {} and {} could both be {}; rename one", path, found[0] + 1,
                  found[1] + 1, name);
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

void Table::require_numbers(const std::vector<Index>& columns) const {
  for (const Index column : columns) {
    if (flaws.contains(column)) throw Failure("{}, {}", path, flaws.at(column));
  }
  for (Index row = 0; row < numbers.rows(); ++row) {
    for (const Index column : columns) {
      if (std::isinf(numbers(row, column)) || (imag.size() > 0 && std::isinf(imag(row, column))))
        throw Failure("{}, {}: column {} is infinite", path, place_of(row), column + 1);
    }
  }
}

Matrix Table::with_gaps(const std::vector<Index>& columns) const {
  if (!imag.isZero(0)) throw Failure("{} holds complex numbers, where real ones are needed", path);
  require_numbers(columns);
  return numbers(Eigen::all, columns);
}

Matrix Table::finite(const std::vector<Index>& columns) const {
  Matrix chosen = with_gaps(columns);
  for (Index row = 0; row < chosen.rows(); ++row) {
    for (const Index column : columns) {
      if (!std::isnan(numbers(row, column))) continue;
      throw Failure("{}, {}: column {} is empty or NaN; it must be a finite number", path,
                    place_of(row), column + 1);
    }
  }
  return chosen;
}

void Table::require_clear_commas() const {
  if (!commas_may_be_decimal) return;
  throw Failure(
      "{}, {}: this could be two whole numbers, or one with a decimal comma; add a header, or "
      "write "
      "decimals with a point",
      path, place_of(0));
}

std::vector<Index> Table::data_columns() const {
  std::vector<Index> columns;
  const bool counted = names.size() > 1 && names.front().empty();
  for (Index column = counted ? 1 : 0; column < numbers.cols(); ++column) {
    const bool labels = flaws.contains(column) && numbers.col(column).array().isNaN().all();
    if (!labels) columns.push_back(column);
  }
  return columns;
}

std::string Table::place_of(Index row) const {
  return lines.empty() ? fmt::format("row {}", row + 1) : fmt::format("line {}", lines[row]);
}

}  // namespace dtn::formats
