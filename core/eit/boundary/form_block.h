// A few cells' forms side by side, so that a pattern acts on all of them at once, and costs only as
// much as it has electrodes.
#pragma once

#include <span>
#include <vector>

#include "core/numerics/matrix.h"

namespace dtn {

// The entries of a pattern that are not 0.
struct PatternTerm {
  Index electrode = 0;
  double weight = 0;
};
using SparsePattern = std::vector<PatternTerm>;

// One for each column.
std::vector<SparsePattern> sparse_patterns(const Matrix& patterns);

class FormBlock {
 public:
  static constexpr int kCells = 32;
  using Column = Eigen::Array<double, kCells, 1>;

  explicit FormBlock(Index electrodes);

  // Takes up to kCells square blocks of columns. Cells that are left over have the form 0.
  void load(const MatrixView& forms);
  // Puts a pattern on the left of each form, for `with_right` to finish.
  void set_left(const SparsePattern& left);
  // leftᵀ form right, for each cell.
  Column with_right(const SparsePattern& right) const;

 private:
  // A row for each cell, and a column for each entry.
  Matrix entries_;
  Matrix applied_;
};

}  // namespace dtn
