// Dense kernels for matrices so small that a call of the BLAS would cost more than its work.
// Matrices are column-major, and their counts of rows are padded to whole vectors.
#pragma once

#include <memory>
#include <span>

#include "core/numerics/complex.h"

namespace dtn {

inline constexpr Index kLanes = 8;
constexpr Index padded(Index rows) { return (rows + kLanes - 1) / kLanes * kLanes; }

template <typename Scalar>
using Dense = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

// For fresh memory that is about to be filled. Its page faults would cost more than the work.
void prefer_huge_pages(void* data, std::size_t bytes);

// Starts on a cache line, so that no vector straddles two. Its entries start undefined.
template <typename Scalar>
class Buffer {
 public:
  explicit Buffer(Index size)
      : data_(static_cast<Scalar*>(::operator new(size * sizeof(Scalar), kLine))) {
    prefer_huge_pages(data(), size * sizeof(Scalar));
  }
  Scalar* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t kLine{kLanes * sizeof(double)};
  struct Free {
    void operator()(Scalar* data) const { ::operator delete(data, kLine); }
  };
  std::unique_ptr<Scalar, Free> data_;
};

// A matrix in such a buffer.
template <typename Scalar>
class Padded {
 public:
  Padded() = default;
  Padded(Index least_rows, Index cols)
      : rows_(padded(least_rows)), cols_(cols), data_(rows_ * cols) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Scalar* data() const { return data_.data(); }
  auto view() const { return Dense<Scalar>::Map(data(), rows_, cols_); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Buffer<Scalar> data_{0};
};

// Some columns of such a matrix, in any order.
template <typename Scalar>
struct Picked {
  Picked(const Padded<Scalar>& matrix, std::span<const int> some)
      : data(matrix.data()), rows(matrix.rows()), columns(some) {}

  Scalar* data;
  Index rows;
  std::span<const int> columns;
};

// Entry (i, j) is at data[i down + j across].
template <typename Scalar>
struct Strided {
  const Scalar* data;
  Index down;
  Index across;
};

// c += a b, where a is rows × depth and c is rows × cols.
void add_product(Index rows, Index cols, Index depth, const double* a, Strided<double> b,
                 double* c);
void add_product(Index rows, Index cols, Index depth, const Complex* a, Strided<Complex> b,
                 Complex* c);

// The same, where b has no gaps.
void add_product(Picked<double> a, const double* b, Picked<double> c);
void add_product(Picked<Complex> a, const Complex* b, Picked<Complex> c);

// c = scale a b, for a vector b.
void set_product(Index rows, Index depth, const double* a, const double* b, double scale,
                 double* c);

// The lower triangle of a symmetric matrix, in columns of padded(size) entries: those of its
// pivots, and apart from them the rest. What lies above the diagonal means nothing.
template <typename Scalar>
struct FrontView {
  Index size;
  Index pivots;
  Scalar* panel;
  Scalar* rest;

  Scalar* column(Index j) const {
    return j < pivots ? panel + j * padded(size) : rest + (j - pivots) * padded(size);
  }
};

void clear(const FrontView<double>& front);
void clear(const FrontView<Complex>& front);

// Cholesky's method, without conjugation. The panel becomes the factor, with the reciprocals of its
// diagonal, and the rest the Schur complement.
void eliminate(const FrontView<double>& front);
void eliminate(const FrontView<Complex>& front);
// Only some columns of the panel, which those before them have been taken from already.
void eliminate_columns(const FrontView<double>& front, Index begin, Index end);
void eliminate_columns(const FrontView<Complex>& front, Index begin, Index end);

// `x` has a column for each unknown of an eliminated front. Solves for the pivots' from the others.
void substitute(const double* panel, Index pivots, Picked<double> x);
void substitute(const Complex* panel, Index pivots, Picked<Complex> x);

// sums += Re Σ conj(a) b, over the columns of each row.
void add_row_products(Index rows, Index cols, const double* a, const double* b, double* sums);
void add_row_products(Index rows, Index cols, const Complex* a, const Complex* b, double* sums);

// For a multiple of 4 kLanes entries: their magnitudes, and Σ a b.
void take_sizes(const double* from, Index count, double* to);
void take_sizes(const Complex* from, Index count, double* to);
double long_dot(const double* a, const double* b, Index count);

}  // namespace dtn
