#include "core/numerics/large_fronts.h"

#include <cblas.h>

#include "core/numerics/lapack.h"
#include "core/numerics/parallel.h"

namespace dtn {
namespace {

constexpr Index kPivotsAtOnce = 32;
// The rows or columns of one task. They are the same on any count of cores, and so are the results.
constexpr Index kStrip = 512;

int strips_in(Index size) { return count((size + kStrip - 1) / kStrip); }

// c -= a bᵀ, where all have columns of `step` entries.
void subtract_outer(int rows, int cols, int depth, const double* a, const double* b, double* c,
                    int step) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, cols, depth, -1, a, step, b, step, 1,
              c, step);
}

void subtract_outer(int rows, int cols, int depth, const Complex* a, const Complex* b, Complex* c,
                    int step) {
  const std::array<Complex, 2> factors{-1, 1};
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, cols, depth, factors.data(), a, step,
              b, step, &factors[1], c, step);
}

// The lower triangle of c -= a aᵀ.
void subtract_square(int size, int depth, const double* a, double* c, int step) {
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, depth, -1, a, step, 1, c, step);
}

void subtract_square(int size, int depth, const Complex* a, Complex* c, int step) {
  const std::array<Complex, 2> factors{-1, 1};
  cblas_zsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, depth, factors.data(), a, step,
              &factors[1], c, step);
}

// Factorises the panel's columns from `first` to `end`, which those before have been taken from.
template <typename Scalar>
void factorise_columns(const FrontView<Scalar>& front, Index first, Index end) {
  if (end - first <= kPivotsAtOnce) return eliminate_columns(front, first, end);
  const Index middle = first + padded((end - first) / 2);
  factorise_columns(front, first, middle);
  const Scalar* done = front.column(first);
  share_within_job(strips_in(front.size - middle), [&](int strip) {
    const Index top = middle + strip * kStrip;
    const Index rows = std::min(kStrip, front.size - top);
    subtract_outer(count(rows), count(std::min(end, top + rows) - middle), count(middle - first),
                   done + top, done + middle, front.column(middle) + top,
                   count(padded(front.size)));
  });
  factorise_columns(front, middle, end);
}

}  // namespace

template <typename Scalar>
void eliminate_large(const FrontView<Scalar>& front) {
  factorise_columns(front, 0, front.pivots);
  const int step = count(padded(front.size));
  const int depth = count(front.pivots);
  const auto update = [&](int strip) {
    const Index first = front.pivots + strip * kStrip;
    const Index end = std::min(first + kStrip, front.size);
    subtract_square(count(end - first), depth, front.panel + first, front.column(first) + first,
                    step);
    subtract_outer(count(front.size - end), count(end - first), depth, front.panel + end,
                   front.panel + first, front.column(first) + end, step);
  };
  if (depth > 0) share_within_job(strips_in(front.size - front.pivots), update);
}

template void eliminate_large(const FrontView<double>&);
template void eliminate_large(const FrontView<Complex>&);

}  // namespace dtn
