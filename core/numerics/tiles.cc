#include "core/numerics/tiles.h"

#include "core/numerics/simd.h"

// Each caller is compiled for several instruction sets, and must take all of this with it.
#define DTN_INLINE [[gnu::always_inline]] inline

namespace dtn {
namespace {

constexpr Index kWidth = 4;

// The compiler's own vectorisation of these loops is erratic, and may read past an array's end.
using Narrow [[gnu::vector_size(32)]] = double;
using Wide [[gnu::vector_size(64)]] = double;
template <typename Vec>
constexpr int kDoubles = sizeof(Vec) / sizeof(double);

// sums[j] += a b(·, j), for `Count` vectors of rows.
template <typename Vec, int Cols, int Count>
DTN_INLINE void accumulate(Index depth, const double* a, Index stride, Strided<double> b,
                           Vec (&sums)[Cols][Count]) {
  for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      Vec part;
      std::memcpy(&part, a + k * stride + i * Index{kDoubles<Vec>}, sizeof(part));
#pragma GCC unroll 4
      for (int j = 0; j < Cols; ++j) sums[j][i] += part * b.data[k * b.down + j * b.across];
    }
  }
}

// c += sign a b, for a tile of c.
template <typename Vec, int Rows, int Cols>
DTN_INLINE void tile(Index depth, double sign, const double* a, Index stride, Strided<double> b,
                     double* c) {
  Vec sums[Cols][Rows / kDoubles<Vec>] = {};
  accumulate(depth, a, stride, b, sums);
#pragma GCC unroll 4
  for (int j = 0; j < Cols; ++j) {
#pragma GCC unroll 4
    for (int i = 0; i < Rows; i += kDoubles<Vec>) {
      Vec part;
      std::memcpy(&part, c + j * stride + i, sizeof(part));
      part += sign * sums[j][i / kDoubles<Vec>];
      std::memcpy(c + j * stride + i, &part, sizeof(part));
    }
  }
}

// As doubles, a is multiplied by the real and by the imaginary part of b.
template <typename Vec, int Rows, int Cols>
DTN_INLINE void tile(Index depth, double sign, const Complex* a, Index stride, Strided<Complex> b,
                     Complex* c) {
  for (int j = 0; j < Cols; ++j) {
    Vec sums[2][2 * Rows / kDoubles<Vec>] = {};
    accumulate(depth, reinterpret_cast<const double*>(a), 2 * stride,
               {reinterpret_cast<const double*>(b.data + j * b.across), 2 * b.down, 1}, sums);
    double parts[2][2 * Rows];
    std::memcpy(parts, sums, sizeof(parts));
    auto* out = reinterpret_cast<double*>(c + j * stride);
#pragma GCC unroll 16
    for (int i = 0; i < 2 * Rows; i += 2) {
      out[i] += sign * (parts[0][i] - parts[1][i + 1]);
      out[i + 1] += sign * (parts[0][i + 1] + parts[1][i]);
    }
  }
}

template <typename Vec, int Cols, typename Scalar>
DTN_INLINE void tiles(Index first, Index rows, Index depth, double sign, const Scalar* a,
                      Strided<Scalar> b, Scalar* c) {
  constexpr int kTall = 2 * kDoubles<Vec>;
  Index i = first / kLanes * kLanes;
  for (; i + kTall <= rows; i += kTall) tile<Vec, kTall, Cols>(depth, sign, a + i, rows, b, c + i);
  if (kTall > kLanes && i < rows) tile<Vec, kLanes, Cols>(depth, sign, a + i, rows, b, c + i);
}

// The same for up to kWidth columns, from the tile with the row `first` down to the last row.
template <typename Vec, typename Scalar>
DTN_INLINE void strip(Index first, Index rows, Index cols, Index depth, double sign,
                      const Scalar* a, Strided<Scalar> b, Scalar* c) {
  if (depth == 0) return;
  if (cols >= 4) tiles<Vec, 4>(first, rows, depth, sign, a, b, c);
  if (cols == 3) tiles<Vec, 3>(first, rows, depth, sign, a, b, c);
  if (cols == 2) tiles<Vec, 2>(first, rows, depth, sign, a, b, c);
  if (cols == 1) tiles<Vec, 1>(first, rows, depth, sign, a, b, c);
}

template <typename Scalar>
DTN_INLINE void scale(Index first, Index rows, Scalar factor, Scalar* column) {
  for (Index i = first / kLanes * kLanes; i < rows; i += kLanes) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) column[i + lane] *= factor;
  }
}

template <typename Vec, typename Scalar>
DTN_INLINE void add_strips(Index rows, Index cols, Index depth, const Scalar* a, Strided<Scalar> b,
                           Scalar* c) {
  for (Index j = 0; j < cols; j += kWidth)
    strip<Vec>(0, rows, cols - j, depth, 1, a, {b.data + j * b.across, b.down, b.across},
               c + j * rows);
}

// All that a strip may touch.
template <typename Vec, typename Scalar>
DTN_INLINE void clear_strips(const FrontView<Scalar>& front) {
  constexpr Index kParts = sizeof(Scalar) / sizeof(double);
  const Vec zeros{};
  for (Index j = 0; j < front.size; ++j) {
    auto* column = reinterpret_cast<double*>(front.column(j));
    const Index first = (j < kWidth ? 0 : j - kWidth + 1) / kLanes * kLanes;
    for (Index i = kParts * first; i < kParts * padded(front.size); i += kDoubles<Vec>) {
      std::memcpy(column + i, &zeros, sizeof(zeros));
      asm("");  // A call of memset would cost more than this loop.
    }
  }
}

// Rounding can leave the pivot of a conductor in an insulator negative.
DTN_INLINE double inverse_root(double pivot) { return 1 / std::sqrt(std::abs(pivot) + 1e-200); }
DTN_INLINE Complex inverse_root(Complex pivot) { return 1.0 / std::sqrt(pivot + 1e-100); }

// Left-looking, in strips of columns.
template <typename Vec, typename Scalar>
DTN_INLINE void eliminate_strips(const FrontView<Scalar>& front) {
  const auto [size, pivots, panel, rest] = front;
  const Index rows = padded(size);
  for (Index first = 0; first < pivots; first += kWidth) {
    Scalar* block = panel + first * rows;
    const Index width = pivots - first < kWidth ? pivots - first : kWidth;
    strip<Vec>(first, rows, width, first, -1, panel, {panel + first, rows, 1}, block);
    for (Index j = first; j < first + width; ++j) {
      Scalar* column = panel + j * rows;
      strip<Vec>(j, rows, 1, j - first, -1, block, {block + j, rows, 1}, column);
      const Scalar inverse = inverse_root(column[j]);
      scale(j, rows, inverse, column);
      column[j] = inverse;
    }
  }
  for (Index j = pivots; j < size; j += kWidth)
    strip<Vec>(j, rows, size - j, pivots, -1, panel, {panel + j, rows, 1},
               rest + (j - pivots) * rows);
}

template <typename Vec, typename Scalar>
DTN_INLINE void substitute_strips(const Scalar* panel, Index size, Index pivots, Index rows,
                                  Scalar* x) {
  const Index stride = padded(size);
  for (Index end = pivots; end > 0; end -= kWidth) {
    const Index first = end < kWidth ? 0 : end - kWidth;
    strip<Vec>(0, rows, end - first, size - end, -1, x + end * rows,
               {panel + first * stride + end, 1, stride}, x + first * rows);
    for (Index j = end - 1; j >= first; --j) {
      const Scalar* column = panel + j * stride;
      strip<Vec>(0, rows, 1, end - 1 - j, -1, x + (j + 1) * rows, {column + j + 1, 1, 0},
                 x + j * rows);
      scale(0, rows, column[j], x + j * rows);
    }
  }
}

}  // namespace

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const double* a,
                                Strided<double> b, double* c) {
  DTN_HAS_WIDE_VECTORS ? add_strips<Wide>(rows, cols, depth, a, b, c)
                       : add_strips<Narrow>(rows, cols, depth, a, b, c);
}

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const Complex* a,
                                Strided<Complex> b, Complex* c) {
  DTN_HAS_WIDE_VECTORS ? add_strips<Wide>(rows, cols, depth, a, b, c)
                       : add_strips<Narrow>(rows, cols, depth, a, b, c);
}

DTN_FMA_KERNEL void clear(const FrontView<double>& front) {
  DTN_HAS_WIDE_VECTORS ? clear_strips<Wide>(front) : clear_strips<Narrow>(front);
}

DTN_FMA_KERNEL void clear(const FrontView<Complex>& front) {
  DTN_HAS_WIDE_VECTORS ? clear_strips<Wide>(front) : clear_strips<Narrow>(front);
}

DTN_FMA_KERNEL void eliminate(const FrontView<double>& front) {
  DTN_HAS_WIDE_VECTORS ? eliminate_strips<Wide>(front) : eliminate_strips<Narrow>(front);
}
DTN_FMA_KERNEL void eliminate(const FrontView<Complex>& front) {
  DTN_HAS_WIDE_VECTORS ? eliminate_strips<Wide>(front) : eliminate_strips<Narrow>(front);
}

DTN_FMA_KERNEL void substitute(const double* panel, Index size, Index pivots, Index rows,
                               double* x) {
  DTN_HAS_WIDE_VECTORS ? substitute_strips<Wide>(panel, size, pivots, rows, x)
                       : substitute_strips<Narrow>(panel, size, pivots, rows, x);
}

DTN_FMA_KERNEL void substitute(const Complex* panel, Index size, Index pivots, Index rows,
                               Complex* x) {
  DTN_HAS_WIDE_VECTORS ? substitute_strips<Wide>(panel, size, pivots, rows, x)
                       : substitute_strips<Narrow>(panel, size, pivots, rows, x);
}

DTN_FMA_KERNEL void add_row_products(Index rows, Index cols, const double* a, const double* b,
                                     double* sums) {
  for (Index first = 0; first < rows * cols; first += rows) {
#pragma omp simd simdlen(8)
    for (Index i = 0; i < rows; ++i) sums[i] += a[first + i] * b[first + i];
  }
}

void add_row_products(Index rows, Index cols, const Complex* a, const Complex* b, double* sums) {
  for (Index first = 0; first < rows * cols; first += rows) {
    for (Index i = 0; i < rows; ++i) sums[i] += (std::conj(a[first + i]) * b[first + i]).real();
  }
}

DTN_FMA_KERNEL void take_sizes(const double* from, Index count, double* to) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) to[i] = __builtin_fabs(from[i]);
}

DTN_FMA_KERNEL void take_sizes(const Complex* from, Index count, double* to) {
  const auto* parts = reinterpret_cast<const double*>(from);
#pragma omp simd
  for (Index i = 0; i < count; ++i)
    to[i] = __builtin_sqrt(parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]);
}

DTN_FMA_KERNEL double long_dot(const double* a, const double* b, Index count) {
  double sum = 0;
  const Index step = count / 4;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (Index i = 0; i < step; ++i) {
    sum += a[i] * b[i] + a[i + step] * b[i + step] + a[i + 2 * step] * b[i + 2 * step] +
           a[i + 3 * step] * b[i + 3 * step];
  }
  return sum;
}

}  // namespace dtn
