#include "core/eit/boundary/form_block.h"

#include "core/numerics/simd.h"

namespace dtn {
namespace {

// For each of `count` tables in turn, with a column for each electrode: the table times the
// pattern.
DTN_FMA_KERNEL void apply_pattern(const double* tables, Index count, Index electrodes,
                                  const SparsePattern& pattern, double* out) {
  constexpr int kCells = FormBlock::kCells;
  for (Index table = 0; table < count; ++table, out += kCells) {
    std::array<double, kCells> sum{};
    for (const auto& [electrode, weight] : pattern) {
      const double* column = tables + (table * electrodes + electrode) * kCells;
#pragma GCC unroll 32
      for (int i = 0; i < kCells; ++i) sum[i] += weight * column[i];
    }
#pragma GCC unroll 32
    for (int i = 0; i < kCells; ++i) out[i] = sum[i];
  }
}

}  // namespace

std::vector<SparsePattern> sparse_patterns(const Matrix& patterns) {
  std::vector<SparsePattern> all(patterns.cols());
  for (Index k = 0; k < patterns.cols(); ++k) {
    for (Index l = 0; l < patterns.rows(); ++l) {
      if (patterns(l, k) != 0) all[k].push_back({l, patterns(l, k)});
    }
  }
  return all;
}

FormBlock::FormBlock(Index electrodes)
    : entries_(kCells, electrodes * electrodes), applied_(kCells, electrodes) {}

void FormBlock::load(const MatrixView& forms) {
  const Index cells = forms.cols() / forms.rows();
  const auto given = Matrix::Map(forms.data(), entries_.cols(), cells);
  if (cells < kCells) entries_.setZero();
  // In tiles, because either side's stride is apt to be a power of 2.
  constexpr Index kTile = 8;
  for (Index first = 0; first < given.rows(); first += kTile) {
    const Index last = std::min(first + kTile, given.rows());
    for (Index cell = 0; cell < cells; ++cell) {
      for (Index entry = first; entry < last; ++entry) entries_(cell, entry) = given(entry, cell);
    }
  }
}

void FormBlock::set_left(const SparsePattern& left) {
  apply_pattern(entries_.data(), applied_.cols(), applied_.cols(), left, applied_.data());
}

FormBlock::Column FormBlock::with_right(const SparsePattern& right) const {
  Column result;
  apply_pattern(applied_.data(), 1, applied_.cols(), right, result.data());
  return result;
}

}  // namespace dtn
