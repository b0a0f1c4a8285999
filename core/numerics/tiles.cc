#include "core/numerics/tiles.h"

#include "core/numerics/simd.h"

// Each caller is compiled for several instruction sets, and must take all of this with it.
#define DTN_INLINE [[gnu::always_inline]] inline

namespace dtn {
namespace {

constexpr Index kWidth = 4;

// sums[j] += a b(·, j), for kLanes rows of doubles.
template <int Count>
DTN_INLINE void accumulate(Index depth, const double* a, Index stride, const double* b, Index down,
                           const Index (&offsets)[Count], double (&sums)[Count][kLanes]) {
  for (Index k = 0; k < depth; ++k) {
    // Otherwise GCC 12 loads whole vectors of b, and reads past its end.
    asm("");
#pragma GCC unroll 4
    for (int j = 0; j < Count; ++j) {
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) sums[j][i] += a[k * stride + i] * b[k * down + offsets[j]];
    }
  }
}

// c += sign a b, for kLanes rows and `Cols` columns.
template <int Cols>
DTN_INLINE void tile(Index depth, double sign, const double* a, Index stride, Strided<double> b,
                     double* c) {
  Index offsets[Cols];
  for (int j = 0; j < Cols; ++j) offsets[j] = j * b.across;
  double sums[Cols][kLanes] = {};
  accumulate(depth, a, stride, b.data, b.down, offsets, sums);
#pragma GCC unroll 4
  for (int j = 0; j < Cols; ++j) {
#pragma omp simd
    for (int i = 0; i < kLanes; ++i) c[j * stride + i] += sign * sums[j][i];
  }
}

// As doubles, a is multiplied by the real and by the imaginary part of b.
template <int Cols>
DTN_INLINE void tile(Index depth, double sign, const Complex* a, Index stride, Strided<Complex> b,
                     Complex* c) {
  for (int j = 0; j < Cols; ++j) {
    for (Index half = 0; half < kLanes; half += kLanes / 2) {
      double sums[2][kLanes] = {};
      accumulate(depth, reinterpret_cast<const double*>(a + half), 2 * stride,
                 reinterpret_cast<const double*>(b.data + j * b.across), 2 * b.down, {0, 1}, sums);
      auto* out = reinterpret_cast<double*>(c + j * stride + half);
#pragma GCC unroll 4
      for (int i = 0; i < kLanes; i += 2) {
        out[i] += sign * (sums[0][i] - sums[1][i + 1]);
        out[i + 1] += sign * (sums[0][i + 1] + sums[1][i]);
      }
    }
  }
}

// The same for up to kWidth columns, from the tile with the row `first` down to the last row.
template <typename Scalar>
DTN_INLINE void strip(Index first, Index rows, Index cols, Index depth, double sign,
                      const Scalar* a, Strided<Scalar> b, Scalar* c) {
  for (Index i = first / kLanes * kLanes; depth > 0 && i < rows; i += kLanes) {
    if (cols >= 4) tile<4>(depth, sign, a + i, rows, b, c + i);
    if (cols == 3) tile<3>(depth, sign, a + i, rows, b, c + i);
    if (cols == 2) tile<2>(depth, sign, a + i, rows, b, c + i);
    if (cols == 1) tile<1>(depth, sign, a + i, rows, b, c + i);
  }
}

template <typename Scalar>
DTN_INLINE void scale(Index first, Index rows, Scalar factor, Scalar* column) {
  for (Index i = first / kLanes * kLanes; i < rows; i += kLanes) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) column[i + lane] *= factor;
  }
}

template <typename Scalar>
DTN_INLINE void add_strips(Index rows, Index cols, Index depth, const Scalar* a, Strided<Scalar> b,
                           Scalar* c) {
  for (Index j = 0; j < cols; j += kWidth)
    strip(0, rows, cols - j, depth, 1, a, {b.data + j * b.across, b.down, b.across}, c + j * rows);
}

// Rounding can leave the pivot of a conductor in an insulator negative.
DTN_INLINE double inverse_root(double pivot) { return 1 / std::sqrt(std::abs(pivot) + 1e-200); }
DTN_INLINE Complex inverse_root(Complex pivot) { return 1.0 / std::sqrt(pivot + 1e-100); }

// Left-looking, in strips of columns.
template <typename Scalar>
DTN_INLINE void eliminate_strips(const FrontView<Scalar>& front) {
  const auto [size, pivots, panel, rest] = front;
  const Index rows = padded(size);
  for (Index first = 0; first < pivots; first += kWidth) {
    Scalar* block = panel + first * rows;
    const Index width = pivots - first < kWidth ? pivots - first : kWidth;
    strip(first, rows, width, first, -1, panel, {panel + first, rows, 1}, block);
    for (Index j = first; j < first + width; ++j) {
      Scalar* column = panel + j * rows;
      strip(j, rows, 1, j - first, -1, block, {block + j, rows, 1}, column);
      const Scalar inverse = inverse_root(column[j]);
      scale(j, rows, inverse, column);
      column[j] = inverse;
    }
  }
  for (Index j = pivots; j < size; j += kWidth)
    strip(j, rows, size - j, pivots, -1, panel, {panel + j, rows, 1}, rest + (j - pivots) * rows);
}

template <typename Scalar>
DTN_INLINE void substitute_strips(const Scalar* panel, Index size, Index pivots, Index rows,
                                  Scalar* x) {
  const Index stride = padded(size);
  for (Index end = pivots; end > 0; end -= kWidth) {
    const Index first = end < kWidth ? 0 : end - kWidth;
    strip(0, rows, end - first, size - end, -1, x + end * rows,
          {panel + first * stride + end, 1, stride}, x + first * rows);
    for (Index j = end - 1; j >= first; --j) {
      const Scalar* column = panel + j * stride;
      strip(0, rows, 1, end - 1 - j, -1, x + (j + 1) * rows, {column + j + 1, 1, 0}, x + j * rows);
      scale(0, rows, column[j], x + j * rows);
    }
  }
}

}  // namespace

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const double* a,
                                Strided<double> b, double* c) {
  add_strips(rows, cols, depth, a, b, c);
}

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const Complex* a,
                                Strided<Complex> b, Complex* c) {
  add_strips(rows, cols, depth, a, b, c);
}

DTN_FMA_KERNEL void eliminate(const FrontView<double>& front) { eliminate_strips(front); }
DTN_FMA_KERNEL void eliminate(const FrontView<Complex>& front) { eliminate_strips(front); }

DTN_FMA_KERNEL void substitute(const double* panel, Index size, Index pivots, Index rows,
                               double* x) {
  substitute_strips(panel, size, pivots, rows, x);
}

DTN_FMA_KERNEL void substitute(const Complex* panel, Index size, Index pivots, Index rows,
                               Complex* x) {
  substitute_strips(panel, size, pivots, rows, x);
}

DTN_FMA_KERNEL double absolute_dot(const double* a, const double* b, Index count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (Index i = 0; i < count; ++i) sum += __builtin_fabs(a[i] * b[i]);
  return sum;
}

}  // namespace dtn
