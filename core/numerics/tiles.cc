#include "core/numerics/tiles.h"

#include <sys/mman.h>

#include <cstring>

#include "core/numerics/simd.h"

// Each caller is compiled for several instruction sets, and must take all of this with it.
#define DTN_INLINE [[gnu::always_inline]] inline
#define DTN_BY_WIDTH(kernel, ...) \
  DTN_HAS_WIDE_VECTORS ? kernel<Wide>(__VA_ARGS__) : kernel<Narrow>(__VA_ARGS__)

namespace dtn {
namespace {

constexpr Index kWidth = 4;

// The compiler's own vectorisation of these loops is erratic, and may read past an array's end.
using Narrow [[gnu::vector_size(32)]] = double;
using Wide [[gnu::vector_size(64)]] = double;
template <typename Vec>
constexpr int kDoubles = sizeof(Vec) / sizeof(double);

// The two ways to find a matrix's columns.
template <typename Scalar>
struct Even {
  Scalar* data;
  Index rows;

  DTN_INLINE Scalar* operator[](Index j) const { return data + j * rows; }
  DTN_INLINE Even from(Index j) const { return {data + j * rows, rows}; }
};

template <typename Scalar>
struct Listed {
  Scalar* data;
  Index rows;
  const int* columns;

  DTN_INLINE Scalar* operator[](Index j) const { return data + columns[j] * rows; }
  DTN_INLINE Listed from(Index j) const { return {data, rows, columns + j}; }
};

template <typename Scalar>
DTN_INLINE Listed<Scalar> listed(const Picked<Scalar>& picked) {
  return {picked.data, picked.rows, picked.columns.data()};
}

// sums[j] += a b(·, j), for `Count` vectors of doubles from a row on.
template <typename Vec, int Cols, int Count>
DTN_INLINE void accumulate(Index row, Index depth, auto a, Strided<double> b,
                           Vec (&sums)[Cols][Count]) {
  for (Index k = 0; k < depth; ++k) {
    const auto* doubles = reinterpret_cast<const double*>(a[k] + row);
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      Vec part;
      std::memcpy(&part, doubles + i * Index{kDoubles<Vec>}, sizeof(part));
#pragma GCC unroll 4
      for (int j = 0; j < Cols; ++j) sums[j][i] += part * b.data[k * b.down + j * b.across];
    }
  }
}

// c += sign a b, for a tile of c.
template <typename Vec, int Rows, int Cols>
DTN_INLINE void tile(Index row, Index depth, double sign, auto a, Strided<double> b, auto c) {
  Vec sums[Cols][Rows / kDoubles<Vec>] = {};
  accumulate(row, depth, a, b, sums);
#pragma GCC unroll 4
  for (int j = 0; j < Cols; ++j) {
    double* out = c[j] + row;
#pragma GCC unroll 4
    for (int i = 0; i < Rows; i += kDoubles<Vec>) {
      Vec part;
      std::memcpy(&part, out + i, sizeof(part));
      part += sign * sums[j][i / kDoubles<Vec>];
      std::memcpy(out + i, &part, sizeof(part));
    }
  }
}

// As doubles, a is multiplied by the real and by the imaginary part of b.
template <typename Vec, int Rows, int Cols>
DTN_INLINE void tile(Index row, Index depth, double sign, auto a, Strided<Complex> b, auto c) {
  for (int j = 0; j < Cols; ++j) {
    Vec sums[2][2 * Rows / kDoubles<Vec>] = {};
    accumulate(row, depth, a,
               {reinterpret_cast<const double*>(b.data + j * b.across), 2 * b.down, 1}, sums);
    double parts[2][2 * Rows];
    std::memcpy(parts, sums, sizeof(parts));
    auto* out = reinterpret_cast<double*>(c[j] + row);
#pragma GCC unroll 16
    for (int i = 0; i < 2 * Rows; i += 2) {
      out[i] += sign * (parts[0][i] - parts[1][i + 1]);
      out[i + 1] += sign * (parts[0][i + 1] + parts[1][i]);
    }
  }
}

template <typename Vec, int Cols>
DTN_INLINE void tiles(Index first, Index depth, double sign, auto a, auto b, auto c) {
  constexpr int kTall = 2 * kDoubles<Vec>;
  Index row = first / kLanes * kLanes;
  for (; row + kTall <= c.rows; row += kTall) tile<Vec, kTall, Cols>(row, depth, sign, a, b, c);
  if (kTall > kLanes && row < c.rows) tile<Vec, kLanes, Cols>(row, depth, sign, a, b, c);
}

// The same for up to kWidth columns, from the tile with the row `first` down to the last row.
template <typename Vec>
DTN_INLINE void strip(Index first, Index cols, Index depth, double sign, auto a, auto b, auto c) {
  if (depth == 0) return;
  if (cols >= 4) tiles<Vec, 4>(first, depth, sign, a, b, c);
  if (cols == 3) tiles<Vec, 3>(first, depth, sign, a, b, c);
  if (cols == 2) tiles<Vec, 2>(first, depth, sign, a, b, c);
  if (cols == 1) tiles<Vec, 1>(first, depth, sign, a, b, c);
}

template <typename Scalar>
DTN_INLINE void scale(Index first, Index rows, Scalar factor, Scalar* column) {
  for (Index i = first / kLanes * kLanes; i < rows; i += kLanes) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) column[i + lane] *= factor;
  }
}

template <typename Vec, typename Scalar>
DTN_INLINE void zero(Index first, Index rows, Scalar* column) {
  const Vec zeros{};
  for (Index i = first / kLanes * kLanes; i < rows; i += sizeof(Vec) / sizeof(Scalar)) {
    std::memcpy(static_cast<void*>(column + i), &zeros, sizeof(zeros));
    asm("");  // A call of memset would cost more than this loop.
  }
}

template <typename Vec, typename Scalar>
DTN_INLINE void add_strips(Index cols, Index depth, auto a, Strided<Scalar> b, auto c) {
  for (Index j = 0; j < cols; j += kWidth)
    strip<Vec>(0, cols - j, depth, 1, a, Strided{b.data + j * b.across, b.down, b.across},
               c.from(j));
}

template <typename Vec>
DTN_INLINE void set_vector(Index rows, Index depth, const double* a, const double* b, double factor,
                           double* c) {
  for (Index row = 0; row < rows; row += kDoubles<Vec>) {
    Vec sums[1][1] = {};
    accumulate(row, depth, Even{a, rows}, {b, 1, 0}, sums);
    sums[0][0] *= factor;
    std::memcpy(c + row, sums, sizeof(sums));
  }
}

// All that a strip may touch.
template <typename Vec, typename Scalar>
DTN_INLINE void clear_strips(const FrontView<Scalar>& front) {
  for (Index j = 0; j < front.size; ++j)
    zero<Vec>(j < kWidth ? 0 : j - kWidth + 1, padded(front.size), front.column(j));
}

// Rounding can leave the pivot of a conductor in an insulator negative.
DTN_INLINE double inverse_root(double pivot) { return 1 / std::sqrt(std::abs(pivot) + 1e-200); }
DTN_INLINE Complex inverse_root(Complex pivot) { return 1.0 / std::sqrt(pivot + 1e-100); }

// Left-looking, in strips of columns.
template <typename Vec, typename Scalar>
DTN_INLINE void factorise_strips(const FrontView<Scalar>& front, Index begin, Index end) {
  const Index rows = padded(front.size);
  const Even panel{front.panel, rows};
  for (Index first = begin; first < end; first += kWidth) {
    const Index width = end - first < kWidth ? end - first : kWidth;
    const Even block = panel.from(first);
    strip<Vec>(first, width, first - begin, -1, panel.from(begin),
               Strided<Scalar>{panel[begin] + first, rows, 1}, block);
    for (Index j = first; j < first + width; ++j) {
      strip<Vec>(j, 1, j - first, -1, block, Strided<Scalar>{block[0] + j, rows, 1}, panel.from(j));
      const Scalar inverse = inverse_root(panel[j][j]);
      scale(j, rows, inverse, panel[j]);
      panel[j][j] = inverse;
    }
  }
}

template <typename Vec, typename Scalar>
DTN_INLINE void eliminate_strips(const FrontView<Scalar>& front) {
  const Index rows = padded(front.size);
  const Even panel{front.panel, rows};
  factorise_strips<Vec>(front, 0, front.pivots);
  for (Index j = front.pivots; j < front.size; j += kWidth) {
    strip<Vec>(j, front.size - j, front.pivots, -1, panel, Strided<Scalar>{panel[0] + j, rows, 1},
               Even{front.column(j), rows});
  }
}

template <typename Vec, typename Scalar>
DTN_INLINE void substitute_strips(const Scalar* factor, Index pivots, Picked<Scalar> unknowns) {
  const Index size = std::ssize(unknowns.columns);
  const Even panel{factor, padded(size)};
  const Listed x = listed(unknowns);
  for (Index j = 0; j < pivots; ++j) zero<Vec>(0, x.rows, x[j]);
  for (Index end = pivots; end > 0; end -= kWidth) {
    const Index first = end < kWidth ? 0 : end - kWidth;
    strip<Vec>(0, end - first, size - end, -1, x.from(end),
               Strided{panel[first] + end, 1, panel.rows}, x.from(first));
    for (Index j = end - 1; j >= first; --j) {
      strip<Vec>(0, 1, end - 1 - j, -1, x.from(j + 1), Strided{panel[j] + j + 1, 1, 0}, x.from(j));
      scale(0, x.rows, panel[j][j], x[j]);
    }
  }
}

}  // namespace

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (bytes >= 8 * kHugePage && std::align(kHugePage, kHugePage, data, bytes) != nullptr)
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const double* a,
                                Strided<double> b, double* c) {
  DTN_BY_WIDTH(add_strips, cols, depth, Even{a, rows}, b, Even{c, rows});
}

DTN_FMA_KERNEL void add_product(Index rows, Index cols, Index depth, const Complex* a,
                                Strided<Complex> b, Complex* c) {
  DTN_BY_WIDTH(add_strips, cols, depth, Even{a, rows}, b, Even{c, rows});
}

DTN_FMA_KERNEL void add_product(Picked<double> a, const double* b, Picked<double> c) {
  const Index depth = std::ssize(a.columns);
  DTN_BY_WIDTH(add_strips, std::ssize(c.columns), depth, listed(a), Strided{b, 1, depth},
               listed(c));
}

DTN_FMA_KERNEL void add_product(Picked<Complex> a, const Complex* b, Picked<Complex> c) {
  const Index depth = std::ssize(a.columns);
  DTN_BY_WIDTH(add_strips, std::ssize(c.columns), depth, listed(a), Strided{b, 1, depth},
               listed(c));
}

DTN_FMA_KERNEL void set_product(Index rows, Index depth, const double* a, const double* b,
                                double scale, double* c) {
  DTN_BY_WIDTH(set_vector, rows, depth, a, b, scale, c);
}

DTN_FMA_KERNEL void clear(const FrontView<double>& front) { DTN_BY_WIDTH(clear_strips, front); }

DTN_FMA_KERNEL void clear(const FrontView<Complex>& front) { DTN_BY_WIDTH(clear_strips, front); }

DTN_FMA_KERNEL void eliminate(const FrontView<double>& front) {
  DTN_BY_WIDTH(eliminate_strips, front);
}
DTN_FMA_KERNEL void eliminate(const FrontView<Complex>& front) {
  DTN_BY_WIDTH(eliminate_strips, front);
}

DTN_FMA_KERNEL void eliminate_columns(const FrontView<double>& front, Index begin, Index end) {
  DTN_BY_WIDTH(factorise_strips, front, begin, end);
}
DTN_FMA_KERNEL void eliminate_columns(const FrontView<Complex>& front, Index begin, Index end) {
  DTN_BY_WIDTH(factorise_strips, front, begin, end);
}

DTN_FMA_KERNEL void substitute(const double* panel, Index pivots, Picked<double> x) {
  DTN_BY_WIDTH(substitute_strips, panel, pivots, x);
}

DTN_FMA_KERNEL void substitute(const Complex* panel, Index pivots, Picked<Complex> x) {
  DTN_BY_WIDTH(substitute_strips, panel, pivots, x);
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
