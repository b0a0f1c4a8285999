// A hierarchically semiseparable matrix: a tree of blocks, each of which meets the rest of the
// matrix only through a skeleton of its rows and one of its columns.
// See docs/theory.md#the-hierarchical-fit.
#pragma once

#include <vector>

#include "core/numerics/skeleton.h"

namespace dtn {

struct Hierarchy {
  // A block's rows are those that its children keep, or else its own. Its columns are those that
  // its children keep, and then its own.
  struct Block {
    std::vector<int> children;
    std::vector<Index> own_rows;  // Ascending.
    std::vector<Index> own_columns;
    // Between its rows and its columns, but zero where both are of one child.
    Matrix entries;
    Skeleton rows;
    Skeleton columns;
  };

  Index row_count = 0;
  Index column_count = 0;
  std::vector<Block> blocks;  // Children come before their parents. The root keeps nothing.

  // For each block, the values for its kept columns that act outside it as all of x in it does.
  std::vector<Matrix> condense(const MatrixView& x) const;
  // The transpose of that.
  Matrix expand(std::vector<Matrix> kept) const;
  // The rows of A x from `first_row` on.
  Matrix times(const MatrixView& x, Index first_row) const;
  std::size_t bytes() const;
};

}  // namespace dtn
