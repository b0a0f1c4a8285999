#include "core/numerics/strips.h"

#include <algorithm>
#include <cstring>

#include "core/checkpoint.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

constexpr int kVectorsAtOnce = 4;
using HalfStrip [[gnu::vector_size(Strips::kRows / 2 * sizeof(double))]] = double;

struct Strip {
  std::span<const int> columns;
  const double* entries;
};

// For `Count` vectors from the first on. Its caller is compiled for several instruction sets.
template <int Count>
[[gnu::always_inline]] inline void measure(Strip strip, const MatrixView& vectors, Index first,
                                           Eigen::Ref<Matrix>::RowXpr largest) {
  HalfStrip upper[Count] = {};
  HalfStrip lower[Count] = {};
  const double* data = vectors.col(first).data();
  const Index apart = vectors.outerStride();
  for (const int column : strip.columns) {
    HalfStrip top;
    HalfStrip bottom;
    std::memcpy(&top, strip.entries, sizeof(top));
    std::memcpy(&bottom, strip.entries + Strips::kRows / 2, sizeof(bottom));
    strip.entries += Strips::kRows;
#pragma GCC unroll 4
    for (int j = 0; j < Count; ++j) {
      upper[j] += top * data[j * apart + column];
      lower[j] += bottom * data[j * apart + column];
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < Count; ++j) {
    const HalfStrip a = upper[j] > -upper[j] ? upper[j] : -upper[j];
    const HalfStrip b = lower[j] > -lower[j] ? lower[j] : -lower[j];
    const HalfStrip both = a > b ? a : b;
    largest[first + j] = std::max(std::max(both[0], both[1]), std::max(both[2], both[3]));
  }
}

DTN_FMA_KERNEL void measure_all(Strip strip, const MatrixView& vectors,
                                Eigen::Ref<Matrix>::RowXpr largest) {
  Index j = 0;
  for (; j + kVectorsAtOnce <= vectors.cols(); j += kVectorsAtOnce)
    measure<kVectorsAtOnce>(strip, vectors, j, largest);
  for (; j < vectors.cols(); ++j) measure<1>(strip, vectors, j, largest);
}

}  // namespace

void Strips::add(std::span<const int> columns, const MatrixView& entries) {
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  entries_.resize(kRows * columns_.size());
  Matrix::Map(entries_.data() + kRows * starts_.back(), kRows, entries.cols())
      .topRows(entries.rows()) = entries;
  starts_.push_back(std::ssize(columns_));
}

Matrix Strips::largest_products(const MatrixView& vectors) const {
  constexpr Index kCached = 32;  // So many vectors stay in the cache while the strips pass.
  Matrix result(size(), vectors.cols());
  for (Index first = 0; first < vectors.cols(); first += kCached) {
    checkpoint();
    const Index count = std::min(kCached, vectors.cols() - first);
    const MatrixView some = vectors.middleCols(first, count);
    Eigen::Ref<Matrix> largest = result.middleCols(first, count);
    for (Index i = 0; i < size(); ++i) {
      measure_all({std::span(columns_).subspan(starts_[i], starts_[i + 1] - starts_[i]),
                   entries_.data() + kRows * starts_[i]},
                  some, largest.row(i));
    }
  }
  return result;
}

}  // namespace dtn
