// A rectangle of numbers from a user's file, whatever its format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dtn/matrix.h"

namespace dtn::cli {

using client::Matrix;
using Eigen::Index;

struct Table {
  std::string path;
  // One for each column, in lower case, or none if the file has no header.
  std::vector<std::string> names;
  // An empty cell is NaN.
  Matrix numbers;
  // Empty unless the file's numbers are complex.
  Matrix imag;
  // The line of each row, if the file is text.
  std::vector<int> lines;
  // What is wrong with each column that holds text. It matters only if the column is used.
  std::map<Index, std::string> flaws;
  // Whether rows such as "1,25" could be two numbers or one.
  bool commas_may_be_decimal = false;

  // The column called `name`, or `name` and a remark, as in "x (mm)". Throws if several are.
  std::optional<Index> find(std::string_view name) const;
  // These throw if a cell holds text or the table is complex, and the first also if one is empty or
  // not finite.
  Matrix finite(const std::vector<Index>& columns) const;
  Matrix with_gaps(const std::vector<Index>& columns) const;
  // All but those of pure text, and a row counter such as pandas and R write under an empty name.
  std::vector<Index> data_columns() const;
};

// Reads JSON, npy or MAT if the extension says so, and otherwise delimited text. "FILE:NAME" picks
// a variable of a MAT file or a key of a JSON object. Without a name, the first of `usual` that is
// there is taken, or else the only array.
Table read_table(const std::string& argument, const std::vector<std::string>& usual = {});

// Whether the argument is a file, with or without a name after it.
bool names_a_file(const std::string& argument);
// The arrays in a MAT file or a JSON object; none for other formats.
std::vector<std::string> array_names(const std::string& path);
// The file and the name of "FILE:NAME".
std::pair<std::string, std::string> split_argument(const std::string& argument);

}  // namespace dtn::cli
