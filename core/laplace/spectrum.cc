#include "core/laplace/spectrum.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/laplace/boundary_rule.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// An eigenvalue's error is the square of its function's, so this loses nothing.
constexpr double kIndependence = 1e-10;
// With up to this many sources for each function that would be iterated, all are trial functions.
constexpr Index kSourcesPerIterate = 4;
constexpr Index kFewSources = 600;
// Each about halves what the wanted functions lack, since twice as many are iterated.
constexpr int kIterations = 20;
constexpr Index kMostEntries = Index{1} << 27;

// Subspace iteration with the inverse of Λ + a, which is the fit to a Robin condition.
Matrix lowest_modes(const Operator& op, Index count) {
  const BoundaryFit& model = op.model();
  BoundaryCondition robin{.ridge = 1e-12, .heaviest_weight = 1};
  for (int index = 0; const Loop& loop : op.domain().loops())
    robin.edges.push_back({index++, 0, loop.length(), 1 / op.domain().perimeter()});
  const auto pass = [&](double /*done*/) { checkpoint(); };
  const BoundaryFit inverse = BoundaryFit::factorise(model.sources, model.collocation, robin, pass);
  const Vector roots = model.collocation.point_gaps().cwiseSqrt();
  std::mt19937_64 random;
  std::normal_distribution<double> normal;
  Matrix values = Matrix::NullaryExpr(roots.size(), count, [&] { return normal(random); });
  for (int iteration = 1; iteration < kIterations; ++iteration) {
    pass(0);
    values = model.at_points(inverse.strengths(std::move(values)));
    values = divided_by_triangle(values, triangular_factor(roots.asDiagonal() * values));
  }
  return inverse.strengths(std::move(values));
}

// The values and the flux of the trial functions, times the roots of a rule's weights.
std::pair<Matrix, Matrix> trial_functions(const Operator& op, Index count) {
  const BoundaryFit& model = op.model();
  const BoundaryRule rule = boundary_rule(op);
  const std::vector<Point> points = points_of(rule.places);
  const std::vector<Index> continuous = model.sources.continuous_columns();
  const Index iterated = 2 * count + 16;
  const bool few = std::ssize(continuous) <= std::max(kFewSources, kSourcesPerIterate * iterated) &&
                   std::ssize(points) * std::ssize(continuous) <= kMostEntries / 2;
  if (!few && std::ssize(points) * iterated > kMostEntries) {
    throw Error(Fault::kLimit, "a shape with this much detail has a limit of {} eigenvalues",
                (kMostEntries / std::ssize(points) - 16) / 2);
  }
  const Matrix strengths = few ? Matrix() : lowest_modes(op, iterated);
  const auto weighted = [&](const Targets& targets) -> Matrix {
    Matrix rows =
        few ? model.sources.rows(targets)(Eigen::all, continuous) : model.field(targets, strengths);
    rows.array().colwise() *= Eigen::ArrayXd::Map(rule.root_weights.data(), rows.rows());
    return rows;
  };
  return {weighted({points}), weighted({points, normals_of(rule.places)})};
}

}  // namespace

// Rayleigh-Ritz: ∮ v ∂u/∂ν = λ ∮ v u for every trial function v.
Answer spectrum(const Operator& op, Index count) {
  const auto [values, flux] = trial_functions(op, count);
  checkpoint();
  const ColumnBasis basis = independent_columns(values, kIndependence);
  const auto block = [&](const Matrix& all, Index first) -> Matrix {
    checkpoint();
    return all(Eigen::seqN(first, std::min(kTargetBlock, all.rows() - first)), basis.columns);
  };
  const Index size = std::ssize(basis.columns);
  Matrix energy = Matrix::Zero(size, size);
  for (Index first = 0; first < values.rows(); first += kTargetBlock) {
    energy += transposed_product(divided_by_triangle(block(values, first), basis.triangle),
                                 divided_by_triangle(block(flux, first), basis.triangle));
  }
  count = std::min(count, size);
  const Eigenpairs pairs = lowest_eigenpairs((energy + energy.transpose()) / 2, count);

  // The Rayleigh quotient and the residual of each function, measured afresh.
  const Matrix mixing = solve_triangle(basis.triangle, pairs.vectors);
  Eigen::ArrayXd mass = Eigen::ArrayXd::Zero(count);
  Eigen::ArrayXd shift = mass;
  Eigen::ArrayXd residual = mass;
  for (Index first = 0; first < values.rows(); first += kTargetBlock) {
    const Matrix u = product(block(values, first), mixing);
    const Matrix excess = product(block(flux, first), mixing) - u * pairs.values.asDiagonal();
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
