#include "core/cells/polynomials.h"

#include <bit>
#include <complex>
#include <mutex>
#include <optional>

#include "core/numerics/least_squares.h"
#include "core/numerics/quadrature.h"
#include "core/numerics/tiles.h"
#include "core/shared_work.h"

namespace dtn {
namespace {

// Gegenbauer's polynomials of index 3/2, with which an edge's functions have orthogonal slopes.
template <typename Number>
Number lobatto_kernel(int order, Number x) {
  Number before = 0;
  Number now = 1;
  for (double n = 1; n <= order; ++n)
    before = std::exchange(now, ((2 * n + 1) * x * now - (n + 1) * before) / n);
  return now;
}

template <typename Number>
Number value_of(const Polynomials::Function& function, const Eigen::Vector4<Number>& at) {
  const int first = std::countr_zero(function.corners);
  Number value = 1;
  for (int k = 0; k < 4; ++k) {
    if ((function.corners >> k & 1) != 0)
      value *= at[k] * lobatto_kernel(function.orders.at(k), at[k] - at[first]);
  }
  return value;
}

// Adds those whose orders, on the corners from `corner` on, sum to `left`.
void add_functions(Polynomials::Function function, int corner, int left,
                   std::vector<Polynomials::Function>& all) {
  if (corner == 4) {
    if (left == 0) all.push_back(function);
    return;
  }
  const int most = (function.corners >> corner & 1) != 0 ? left : 0;
  for (int& order = function.orders.at(corner); order <= most; ++order)
    add_functions(function, corner + 1, left - order, all);
}

}  // namespace

SimplexRule simplex_rule(int dimension, int count) {
  if (dimension == 0) return {{Barycentric::Unit(0)}, {1}};
  const SimplexRule base = simplex_rule(dimension - 1, count);
  const GaussRule gauss =
      dimension == 1 ? gauss_legendre(count) : gauss_jacobi(count, dimension - 1);
  SimplexRule rule;
  for (int i = 0; i < count; ++i) {
    const double t = (1 + gauss.nodes[i]) / 2;
    for (std::size_t j = 0; j < base.points.size(); ++j) {
      rule.points.emplace_back(t * base.points[j] + (1 - t) * Barycentric::Unit(dimension));
      rule.weights.push_back(base.weights[j] * gauss.weights[i] / (dimension == 1 ? 2 : 1));
    }
  }
  return rule;
}

SimplexRule side_rule(int dimension, int opposite, int count) {
  SimplexRule rule = simplex_rule(dimension - 1, count);
  for (Barycentric& at : rule.points) std::swap(at[opposite], at[dimension]);
  return rule;
}

const Polynomials& Polynomials::of(int dimension, int degree) {
  static std::array<std::array<std::pair<std::once_flag, std::optional<Polynomials>>, kMaxDegree>,
                    2>
      all;
  auto& entry = all.at(dimension - 2).at(degree - 1);
  std::call_once(entry.first,
                 [&] { uninterrupted([&] { entry.second.emplace(dimension, degree); }); });
  return *entry.second;
}

Polynomials::Polynomials(int in_dimension, int of_degree)
    : dimension(in_dimension), degree(of_degree) {
  Index lower = 0;
  for (int own_degree = 1; own_degree <= degree + 1; ++own_degree) {
    lower = std::exchange(size, std::ssize(functions));
    for (unsigned corners = 1; corners < 2U << dimension; ++corners) {
      const int left = own_degree - std::popcount(corners);
      if (left >= 0) add_functions({corners}, std::countr_zero(corners) + 1, left, functions);
    }
  }
  const Index entries = dimension * (dimension + 1) / 2;
  const auto quadrature = [&](int count) {
    Quadrature made{simplex_rule(dimension, count)};
    made.integrands.resize(padded(stiffness_size()), entries * std::ssize(made.rule.points));
    for (Index q = 0; const Barycentric& at : made.rule.points) {
      made.integrands.middleCols(q * entries, entries) = made.rule.weights[q] * integrand(at);
      ++q;
    }
    return made;
  };
  fine = quadrature(degree + 4 - dimension);
  for_weights = dimension == 2 ? fine : quadrature(std::max(degree, 3));
  const SimplexRule& rule = fine.rule;
  mean_integrand.setZero(fine.integrands.rows(), entries);
  for (Index first = 0; first < fine.integrands.cols(); first += entries)
    mean_integrand += fine.integrands.middleCols(first, entries);
  Matrix table(rule.points.size(), lower + dimension * size);
  for (Index q = 0; const Barycentric& at : rule.points)
    table.row(q++) << values(at, lower).transpose(),
        slopes(at).topRows(size).reshaped().transpose();
  const LeastSquares fit = LeastSquares::factorise(table.leftCols(lower), Vector::Zero(lower));
  for (int axis = 0; axis < dimension; ++axis)
    derivatives.push_back(fit.solve(table.middleCols(lower + axis * size, size)));
  for (int opposite = 0; opposite <= dimension; ++opposite) {
    auto& [own, roots, mass] = sides.emplace_back(side_rule(dimension, opposite, degree + 2));
    roots.resize(std::ssize(functions), std::ssize(own.points));
    for (Index q = 0; q < roots.cols(); ++q)
      roots.col(q) = std::sqrt(own.weights[q]) * values(own.points[q]);
    mass = outer_product(roots, roots);
  }
}

Vector Polynomials::values(const Barycentric& at, Index count) const {
  return Vector::NullaryExpr(count > 0 ? count : std::ssize(functions),
                             [&](Index i) { return value_of(functions[i], at); });
}

// By a complex step, which is exact to rounding.
Matrix Polynomials::slopes(const Barycentric& at) const {
  constexpr double kStep = 1e-30;
  return Matrix::NullaryExpr(std::ssize(functions), dimension, [&](Index i, Index axis) {
    Eigen::Vector4cd moved = at;
    moved[0].imag(-kStep);
    moved[axis + 1].imag(kStep);
    return value_of(functions[i], moved).imag() / kStep;
  });
}

Matrix Polynomials::integrand(const Barycentric& at) const {
  const Matrix g = slopes(at);
  Matrix result = Matrix::Zero(padded(stiffness_size()), dimension * (dimension + 1) / 2);
  for (Index column = 0, a = 0; a < dimension; ++a) {
    for (Index b = 0; b <= a; ++b) {
      Matrix products = g.col(a) * g.col(b).transpose();
      if (b < a) products += g.col(b) * g.col(a).transpose();
      result.col(column++).head(stiffness_size()) << products.topRows(size).reshaped(),
          products.diagonal().tail(tests());
    }
  }
  return result;
}

}  // namespace dtn
