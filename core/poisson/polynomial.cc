#include "core/poisson/polynomial.h"

#include <array>

namespace dtn {
namespace {

// Entry m holds the m-th derivatives, up to `order`, with a row for each point and a column for
// each degree. Differentiating T_{k+1} = 2t T_k - T_{k-1} gives their recurrence.
std::array<Matrix, 3> chebyshev(const Vector& t, Index degree, int order) {
  std::array<Matrix, 3> tables;
  for (int m = 0; m <= order; ++m) {
    Matrix& table = tables[m] = Matrix::Zero(t.size(), degree + 1);
    if (m == 0) table.leftCols(2) << Vector::Ones(t.size()), t;
    if (m == 1) table.col(1).setOnes();
    for (Index k = 1; k < degree; ++k) {
      table.col(k + 1) = 2 * t.cwiseProduct(table.col(k)) - table.col(k - 1);
      if (m > 0) table.col(k + 1) += 2 * m * tables[m - 1].col(k);
    }
  }
  return tables;
}

Eigen::Map<const Eigen::VectorXcd> as_vector(std::span<const Point> points) {
  return {points.data(), std::ssize(points)};
}

}  // namespace

Matrix laplacian_rows(std::span<const Point> own, int degree, double aspect) {
  const auto u = chebyshev(as_vector(own).real(), degree, 2);
  const auto v = chebyshev(as_vector(own).imag(), degree, 2);
  Matrix rows(own.size(), count_terms(degree));
  Index column = 0;
  for (int total = 2; total <= degree; ++total) {
    for (int i = 0, j = total; j >= 0; ++i, --j) {
      rows.col(column++) = u[2].col(i).cwiseProduct(v[0].col(j)) / aspect +
                           u[0].col(i).cwiseProduct(v[2].col(j)) * aspect;
    }
  }
  return rows;
}

Polynomial::Polynomial(const Frame& frame, int degree, const Vector& terms)
    : frame_(frame), coefficients_(Matrix::Zero(degree + 1, degree + 1)) {
  Index term = 0;
  for (int total = 2; total <= degree; ++total) {
    for (int i = 0; i <= total; ++i)
      coefficients_(i, total - i) = terms[term++] * frame.half_x * frame.half_y;
  }
}

Vector Polynomial::evaluate(const Targets& targets) const {
  const int order = targets.derivative() ? 1 : 0;
  const Index degree = coefficients_.rows() - 1;
  Vector result(targets.size());
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    const Targets block = targets.block(first);
    const Eigen::VectorXcd offsets = as_vector(block.points).array() - frame_.center;
    const auto u = chebyshev(offsets.real() / frame_.half_x, degree, order);
    const auto v = chebyshev(offsets.imag() / frame_.half_y, degree, order);
    const auto sum = [&](int along_u, int along_v) -> Vector {
      return product(u[along_u], coefficients_).cwiseProduct(v[along_v]).rowwise().sum();
    };
    if (targets.derivative()) {
      const auto directions = as_vector(block.directions);
      result.segment(first, block.size()) =
          sum(1, 0).cwiseProduct(directions.real()) / frame_.half_x +
          sum(0, 1).cwiseProduct(directions.imag()) / frame_.half_y;
    } else {
      result.segment(first, block.size()) = sum(0, 0);
    }
  }
  return result;
}

Vector Polynomial::laplacian(std::span<const Point> points) const {
  const Index degree = coefficients_.rows() - 1;
  const Eigen::VectorXcd offsets = as_vector(points).array() - frame_.center;
  const auto u = chebyshev(offsets.real() / frame_.half_x, degree, 2);
  const auto v = chebyshev(offsets.imag() / frame_.half_y, degree, 2);
  return (product(u[2], coefficients_).cwiseProduct(v[0]) / (frame_.half_x * frame_.half_x) +
          product(u[0], coefficients_).cwiseProduct(v[2]) / (frame_.half_y * frame_.half_y))
      .rowwise()
      .sum();
}

Matrix Polynomial::laplacian_on_lattice(const Vector& x, const Vector& y) const {
  const Index degree = coefficients_.rows() - 1;
  const auto u = chebyshev((x.array() - frame_.center.real()) / frame_.half_x, degree, 2);
  const auto v = chebyshev((y.array() - frame_.center.imag()) / frame_.half_y, degree, 2);
  const Matrix along_y = outer_product(coefficients_, v[0]) / (frame_.half_x * frame_.half_x);
  const Matrix bends = outer_product(coefficients_, v[2]) / (frame_.half_y * frame_.half_y);
  return product(u[2], along_y) + product(u[0], bends);
}

}  // namespace dtn
