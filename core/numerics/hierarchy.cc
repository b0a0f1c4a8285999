#include "core/numerics/hierarchy.h"

#include <algorithm>

namespace dtn {
namespace {

// The values for a block's columns.
Matrix gathered(const Hierarchy::Block& block, const std::vector<Matrix>& kept,
                const MatrixView& x) {
  Matrix values(block.columns.size(), x.cols());
  for (Index first = 0; const int child : block.children) {
    values.middleRows(first, kept[child].rows()) = kept[child];
    first += kept[child].rows();
  }
  values.bottomRows(block.own_columns.size()) = x(block.own_columns, Eigen::all);
  return values;
}

}  // namespace

std::vector<Matrix> Hierarchy::condense(const MatrixView& x) const {
  std::vector<Matrix> kept;
  kept.reserve(blocks.size());
  for (const Block& block : blocks)
    kept.push_back(block.columns.condense(gathered(block, kept, x)));
  return kept;
}

Matrix Hierarchy::expand(std::vector<Matrix> kept) const {
  Matrix x(column_count, kept.back().cols());
  for (std::size_t b = blocks.size(); b-- > 0;) {
    const Matrix values = blocks[b].columns.expand(kept[b]);
    for (Index first = 0; const int child : blocks[b].children) {
      kept[child] += values.middleRows(first, kept[child].rows());
      first += kept[child].rows();
    }
    x(blocks[b].own_columns, Eigen::all) = values.bottomRows(blocks[b].own_columns.size());
  }
  return x;
}

Matrix Hierarchy::times(const MatrixView& x, Index first_row) const {
  const std::vector<Matrix> kept = condense(x);
  // What the columns outside each block give at the rows that it keeps.
  std::vector<Matrix> outside(blocks.size(), Matrix(0, x.cols()));
  Matrix result(row_count - first_row, x.cols());
  for (std::size_t b = blocks.size(); b-- > 0;) {
    const Block& block = blocks[b];
    const Index skipped =
        std::ranges::lower_bound(block.own_rows, first_row) - block.own_rows.begin();
    const Index wanted = block.entries.rows() - skipped;
    Matrix values = product(block.entries.bottomRows(wanted), gathered(block, kept, x));
    if (block.rows.rank() > 0) values += block.rows.expand(outside[b]).bottomRows(wanted);
    for (Index first = 0; const int child : block.children) {
      outside[child] = values.middleRows(first, blocks[child].rows.rank());
      first += outside[child].rows();
    }
    if (!block.children.empty()) continue;
    const auto own = Eigen::ArrayX<Index>::Map(block.own_rows.data() + skipped, wanted);
    result(own - first_row, Eigen::all) = values;
  }
  return result;
}

std::size_t Hierarchy::bytes() const {
  std::size_t total = (row_count + column_count) * sizeof(Index);
  for (const Block& block : blocks)
    total += bytes_of(block.entries) + block.rows.bytes() + block.columns.bytes();
  return total;
}

}  // namespace dtn
