#include "core/numerics/large_fronts.h"

#include <cblas.h>

#include "core/numerics/lapack.h"

namespace dtn {
namespace {

constexpr Index kPivotsAtOnce = 32;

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
  const Scalar* below = front.column(first) + middle;
  subtract_outer(count(front.size - middle), count(end - middle), count(middle - first), below,
                 below, front.column(middle) + middle, count(padded(front.size)));
  factorise_columns(front, middle, end);
}

}  // namespace

template <typename Scalar>
void eliminate_large(const FrontView<Scalar>& front) {
  factorise_columns(front, 0, front.pivots);
  if (front.pivots == 0 || front.pivots == front.size) return;
  subtract_square(count(front.size - front.pivots), count(front.pivots), front.panel + front.pivots,
                  front.rest + front.pivots, count(padded(front.size)));
}

template void eliminate_large(const FrontView<double>&);
template void eliminate_large(const FrontView<Complex>&);

}  // namespace dtn
