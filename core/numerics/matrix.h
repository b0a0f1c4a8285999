// Dense matrices and their products, which go through OpenBLAS. Only this folder calls BLAS and
// LAPACK. Eigen's own `*` between matrices is several times slower in a portable build.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <string>

namespace dtn {

using Index = Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using MatrixView = Eigen::Ref<const Matrix>;

// a b
Matrix product(const MatrixView& a, const MatrixView& b);
// a x, to seven digits
Vector single_product(const Eigen::MatrixXf& a, const Vector& x);
// aᵀ b
Matrix transposed_product(const MatrixView& a, const MatrixView& b);
// a bᵀ
Matrix outer_product(const MatrixView& a, const MatrixView& b);
// a aᵀ, of which only the upper triangle is set
Matrix gram(const MatrixView& a);
// a r⁻¹, reading only the upper triangle of r
Matrix divided_by_triangle(Matrix a, const MatrixView& r);
// r⁻¹ b, likewise
Matrix solve_triangle(const MatrixView& r, Matrix b);
// (rᵀ r)⁻¹ b, likewise
Vector solve_factored(const MatrixView& r, Vector b);

// The largest magnitude in each column.
Vector column_sizes(const MatrixView& a);

inline std::size_t bytes_of(const Matrix& a) { return a.size() * sizeof(double); }

// Makes each BLAS call run on its caller's thread alone, and checks a product and a factorisation,
// because old OpenBLAS builds miscompute on some processors. Returns the kernel family in use.
std::string start_blas();

}  // namespace dtn
