// A rectangle of numbers from a user's file, whatever its format.
#pragma once

#include <Eigen/Core>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtn::formats {

using Eigen::Index;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Table {
  std::string path;
  // One for each column, or none if the file has no header. A row of units has joined them, as in
  // "U (mV)".
  std::vector<std::string> names;
  // An empty cell is NaN.
  Matrix numbers;
  // Empty unless the file's numbers are complex.
  Matrix imag;
  // An array of three dimensions has its layers one below the other.
  Index layers = 1;

  // The rest is for text. The line of each row.
  std::vector<int> lines;
  // Each row's first cell, if any of those is not a number.
  std::vector<std::string> row_names;
  // The titles and comments above the data.
  std::string caption;
  // What is wrong with each column that holds text. It matters only if the column is used.
  std::map<Index, std::string> flaws;
  // Whether rows such as "1,25" could be two numbers or one.
  bool commas_may_be_decimal = false;

  // The column called `name`, or `name` and a remark. Throws if several are.
  std::optional<Index> find(std::string_view name) const;
  // These throw if a cell is infinite or holds text, or the table is complex, and the first also if
  // one is empty.
  Matrix finite(const std::vector<Index>& columns) const;
  Matrix with_gaps(const std::vector<Index>& columns) const;
  // Throws if a cell is infinite or holds text.
  void require_numbers(const std::vector<Index>& columns) const;
  // For tables that may have one column or two.
  void require_clear_commas() const;
  // All but those of pure text, and a row counter such as pandas and R write under an empty name.
  std::vector<Index> data_columns() const;
  // For messages, as in "line 3" or "row 3".
  std::string place_of(Index row) const;
};

// The rows of all layers, from numbers whose first index runs fastest, as in MATLAB and Fortran.
Matrix from_column_major(const double* numbers, Index layers, Index rows, Index cols);

// Whether the first row and column only number the others, as pandas writes around an empty corner.
bool has_numbered_edges(const Matrix& numbers);

// In any letter case, and with any remark, as "X (mm)" is called "x".
bool is_called(const std::string& title, std::string_view name);

}  // namespace dtn::formats
