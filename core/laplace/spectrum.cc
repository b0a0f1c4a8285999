#include "core/laplace/spectrum.h"

#include <algorithm>
#include <numeric>

#include "core/geometry/locate.h"
#include "core/laplace/boundary_rule.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// An eigenvalue's error is the square of its function's, so this loses nothing.
constexpr double kIndependence = 1e-10;

}  // namespace

// Rayleigh-Ritz on the span of the sources: ∮ v ∂u/∂ν = λ ∮ v u for every v.
Answer spectrum(const Operator& op, Index count, const Checkpoint& checkpoint) {
  const Sources& sources = op.model().sources;
  const BoundaryRule rule = boundary_rule(op);
  const std::vector<Point> points = points_of(rule.places);
  const std::vector<Point> normals = normals_of(rule.places);
  const Eigen::Map<const Vector> root_weights(rule.root_weights.data(), std::ssize(points));
  const Targets value_targets{.points = points};
  const Targets flux_targets{.points = points, .directions = normals};
  std::vector<Index> columns = sources.continuous_columns();
  const auto weighted = [&](const Targets& targets, Index first) -> Matrix {
    if (checkpoint) checkpoint();
    const Targets block = targets.block(first);
    return root_weights.segment(first, block.size()).asDiagonal() *
           sources.rows(block)(Eigen::all, columns);
  };

  Matrix all_values(points.size(), columns.size());
  for (Index first = 0; first < value_targets.size(); first += kTargetBlock) {
    const Matrix block = weighted(value_targets, first);
    all_values.middleRows(first, block.rows()) = block;
  }
  const ColumnBasis basis = independent_columns(std::move(all_values), kIndependence);
  std::vector<Index> chosen = basis.columns;
  for (Index& column : chosen) column = columns[column];
  columns = chosen;

  const Index size = std::ssize(columns);
  Matrix energy = Matrix::Zero(size, size);
  for (Index first = 0; first < value_targets.size(); first += kTargetBlock) {
    energy +=
        transposed_product(divided_by_triangle(weighted(value_targets, first), basis.triangle),
                           divided_by_triangle(weighted(flux_targets, first), basis.triangle));
  }
  count = std::min(count, size);
  const Eigenpairs pairs = lowest_eigenpairs((energy + energy.transpose()) / 2, count);

  // The Rayleigh quotient and the residual of each function, measured afresh.
  const Matrix strengths = solve_triangle(basis.triangle, pairs.vectors);
  Eigen::ArrayXd mass = Eigen::ArrayXd::Zero(count);
  Eigen::ArrayXd shift = mass;
  Eigen::ArrayXd residual = mass;
  for (Index first = 0; first < value_targets.size(); first += kTargetBlock) {
    const Matrix u = product(weighted(value_targets, first), strengths);
    const Matrix excess =
        product(weighted(flux_targets, first), strengths) - u * pairs.values.asDiagonal();
    mass += u.colwise().squaredNorm().transpose().array();
    shift += u.cwiseProduct(excess).colwise().sum().transpose().array();
    residual += excess.colwise().squaredNorm().transpose().array();
  }
  // An eigenvalue lies within the residual ρ, and within ρ² / gap; Weyl's law gives the gap.
  const double gap = kPi / op.domain().perimeter();
  residual /= mass;
  Answer answer{.values = pairs.values + (shift / mass).matrix(),
                .errors = residual.sqrt().min(residual / gap) + (shift / mass).abs() +
                          1e-12 * (pairs.values.array().abs() + gap)};
  answer.values(0, 0) = 0;  // The constant's, exactly.
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return answer.values(i, 0); });
  return {.values = answer.values(order, Eigen::all), .errors = answer.errors(order, Eigen::all)};
}

}  // namespace dtn
