// Rank-revealing and spectral decompositions.
#pragma once

#include <vector>

#include "core/numerics/matrix.h"

namespace dtn {

// R of a = QR, which has the same column geometry as `a`, and no more rows than columns.
Matrix triangular_factor(Matrix a);

// A well-conditioned choice of columns: a(all, columns) triangle⁻¹ is orthonormal.
struct ColumnBasis {
  std::vector<Index> columns;
  Matrix triangle;  // Only its upper part has meaning.
};

// Keeps choosing while a column adds more than `cutoff` times the longest one's length.
ColumnBasis independent_columns(Matrix a, double cutoff);

// The upper triangle r for which rᵀ r is the given matrix. Below its diagonal it has no meaning.
Matrix cholesky(Matrix positive_definite);
// The diagonal of that matrix's inverse.
Vector inverse_diagonal(Matrix triangle);

struct Eigenpairs {
  Vector values;  // Ascending.
  Matrix vectors;
};

Eigenpairs lowest_eigenpairs(Matrix symmetric, Index wanted);

// a = left diag(values) rightᵀ, with the values descending.
struct Singular {
  Matrix left;
  Vector values;
  Matrix right;
};

Singular decompose(Matrix a);
// Several times faster, through the Gram matrix, and without the values below 1e-7 of the largest.
Singular decompose_leading(const Matrix& a);

}  // namespace dtn
