#include "core/cells/adaptation.h"

#include "core/error.h"
#include "core/geometry/point.h"
#include "core/numerics/refinement.h"

namespace dtn {
namespace {

// One degree more gains only about half of what a singularity costs.
constexpr double kAllowance = 2;
constexpr double kMostAllowance = 60;
constexpr int kMostRounds = 40;
constexpr int kPatience = 5;
// In numbers stored: to refine further, and to solve at all.
constexpr double kMostToRefine = 3e7;
constexpr double kMostToSolve = 3e8;

// The factors, the stiffness and the mesh take about 100 for each unknown.
double numbers_for(const Space& space) {
  return static_cast<double>(space.size()) * (100 + 2.5 * space.ports());
}

std::vector<std::array<Index, 2>> pairs_of(const Goal& goal) {
  std::vector<std::array<Index, 2>> pairs;
  for (Index j = 0; j < goal.kinds.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      if (goal.kinds(i, j) >= 0) pairs.push_back({i, j});
    }
  }
  return pairs;
}

template <typename Scalar>
void solve_into(Approximation& result, const PortProblem& problem, const Coefficients& coefficients,
                const Checkpoint& checkpoint) {
  const System<Scalar> system(*result.space, coefficients, checkpoint);
  result.admittance = system.admittance();
  const auto [form, port_values] = problem.drive(result.admittance);
  result.form = form;
  result.fields = system.fields(port_values.unaryExpr(&narrowed_to<Scalar>));
}

Approximation approximate(const PortProblem& problem, std::shared_ptr<const Space> space,
                          const Checkpoint& checkpoint) {
  if (numbers_for(*space) > kMostToSolve) {
    throw Error(Fault::kLimit,
                "{} unknowns for each of {} patterns would take too much memory; use fewer pixels, "
                "elements or electrodes",
                space->size(), space->ports());
  }
  Approximation result{.space = std::move(space), .allowance = 1};
  const Coefficients coefficients = problem.coefficients(*result.space);
  (coefficients.is_real() ? solve_into<double> : solve_into<Complex>)(result, problem, coefficients,
                                                                      checkpoint);
  const Goal& goal = problem.goal;
  const std::vector pairs = pairs_of(goal);
  const ComplexMatrix entries = mixed_product(
      goal.patterns.transpose(), complex_product(result.form, goal.patterns.cast<Complex>()));
  result.entry_errors = result.errors(goal.patterns, goal.patterns, pairs);
  result.entries.resize(std::ssize(pairs));
  result.scales.fill(goal.least_scale);
  for (Index k = 0; const auto [i, j] : pairs) {
    double& scale = result.scales.at(goal.kinds(i, j));
    scale = std::max(scale, std::abs(result.entries[k++] = entries(i, j)));
  }
  for (Index k = 0; const auto [i, j] : pairs) {
    const double error = result.entry_errors[k++] / result.scales.at(goal.kinds(i, j));
    result.relative_error = std::max(result.relative_error, std::isnan(error) ? kInfinity : error);
  }
  result.allowance = kAllowance;
  return result;
}

// The entries have moved by the error that a refinement removed. Where that is far more than the
// residuals lost, as at the meeting of two good conductors, those understate the rest as much.
double allowance_after(const ComplexVector& entries, const Vector& errors,
                       const Approximation& now) {
  if (errors.size() == 0) return kAllowance;
  const double before = errors.maxCoeff();
  const double removed = std::max(before - now.entry_errors.maxCoeff(), before / 20);
  return std::clamp((now.entries - entries).cwiseAbs().maxCoeff() / removed, kAllowance,
                    kMostAllowance);
}

}  // namespace

Vector Approximation::errors(const Matrix& left, const Matrix& right,
                             std::span<const std::array<Index, 2>> pairs) const {
  return allowance *
         std::visit([&](const auto& all) { return all.errors(left, right, pairs); }, fields);
}

// Of the products that a residual takes part in, only those of its strongest pattern count.
Vector Approximation::indicators(const Goal& goal) const {
  const auto by_cell = [&](const auto& all) {
    const Matrix sizes = combined_rows(goal.patterns, all.residuals).cwiseAbs2().cwiseSqrt();
    Vector shares = Vector::Zero(sizes.cols());
    for (Index column = 0; column < sizes.cols(); ++column) {
      Index strongest = 0;
      const double size = sizes.col(column).maxCoeff(&strongest);
      for (Index other = 0; other < goal.kinds.rows(); ++other) {
        if (const int kind = goal.kinds(other, strongest); kind >= 0)
          shares[column] = std::max(shares[column], size * sizes(other, column) / scales[kind]);
      }
    }
    return all.by_cell(*space, shares);
  };
  return std::visit(by_cell, fields);
}

std::size_t Approximation::bytes() const {
  return space->bytes() + 3 * complex_bytes(form) +
         std::visit([](const auto& all) { return all.bytes(); }, fields);
}

Adapted adapt(const PortProblem& problem, const Simplices& grid, std::shared_ptr<const Space> space,
              int top_degree, double tolerance, const Checkpoint& checkpoint) {
  Adapted result;
  Approximation& last = result.approximation;
  std::vector<double> errors;
  const auto solve = [&] {
    const Approximation before{.entries = last.entries, .entry_errors = last.entry_errors};
    last = {};
    last = approximate(problem, std::move(space), checkpoint);
    last.allowance = allowance_after(before.entries, before.entry_errors, last);
    errors.push_back(last.relative_error);
    return last.error();
  };
  const auto refine = [&](double error) {
    const int rounds = static_cast<int>(errors.size());
    const bool stalled = rounds > kPatience && errors.back() > 0.8 * errors[rounds - 1 - kPatience];
    if (stalled || rounds == kMostRounds || !std::isfinite(error) ||
        numbers_for(*last.space) > kMostToRefine)
      return false;
    int degree = last.space->polynomials().degree;
    if (degree < top_degree) {
      ++degree;
    } else {
      const Vector indicators = last.indicators(problem.goal);
      if (!result.grid) result.grid = grid;
      problem.refine(*result.grid, last.space->mesh(), indicators,
                     indicators.sum() * tolerance / error);
    }
    space = problem.discretise(result.grid ? *result.grid : grid, degree);
    return true;
  };
  refine_to({.aim = tolerance, .limit = kInfinity}, {solve, refine, [] { return ""; }});
  return result;
}

}  // namespace dtn
