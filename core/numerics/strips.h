// A matrix cut into strips of a few rows, each dense in some columns, of whose product with a
// vector only the largest magnitude in each strip is wanted. Unlike the BLAS, it rounds a vector's
// product in the same way whatever other vectors come with it.
#pragma once

#include <span>
#include <vector>

#include "core/numerics/matrix.h"

namespace dtn {

class Strips {
 public:
  static constexpr Index kRows = 8;

  // `entries` has up to kRows rows, and a column for each of `columns`.
  void add(std::span<const int> columns, const MatrixView& entries);

  Index size() const { return std::ssize(starts_) - 1; }
  // A row for each strip, and a column for each of `vectors`.
  Matrix largest_products(const MatrixView& vectors) const;
  std::size_t bytes() const { return columns_.size() * (sizeof(int) + kRows * sizeof(double)); }

 private:
  std::vector<Index> starts_{0};  // Of each strip in `columns_`.
  std::vector<int> columns_;
  std::vector<double> entries_;  // kRows for each column.
};

}  // namespace dtn
