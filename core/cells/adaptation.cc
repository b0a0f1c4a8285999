#include "core/cells/adaptation.h"

#include "core/error.h"
#include "core/geometry/point.h"
#include "core/numerics/refinement.h"

namespace dtn {
namespace {

constexpr double kMostAllowance = 60;
constexpr double kSolidAllowance = 3.3;
// A solid's residuals are so many that their products cancel reliably. Of the sum of those
// products' sizes, beyond the size of their sum, only this share counts.
constexpr double kUncancelledShare = 0.35;
constexpr int kMostRounds = 40;
// Refinement gives up once the unknowns have grown this much for no gain.
constexpr int kFruitlessGrowth = 6;
// In the plane and in space. Beyond these, a round takes too long or the next would not fit.
constexpr std::array kMostToRefine{0.4 * kGiB, 3 * kGiB};

struct Multiple {
  Index column = 0;
  double factor = 0;  // Its size.
};

// For each pattern, the known one that it is a multiple of. Empty unless all are.
std::vector<Multiple> multiples_of(const Matrix& known, const Matrix& patterns) {
  const Matrix overlaps = transposed_product(known, patterns);
  std::vector<Multiple> found(patterns.cols());
  for (Index j = 0; auto& [column, factor] : found) {
    const double overlap = overlaps.col(j).cwiseAbs().maxCoeff(&column);
    factor = overlap / known.col(column).squaredNorm();
    if (!(overlap * factor >= (1 - 1e-12) * patterns.col(j++).squaredNorm())) return {};
  }
  return found;
}

Vector residual_products(const Approximation& of, const Matrix& left, const Matrix& right,
                         std::span<const std::array<Index, 2>> pairs) {
  Vector sums =
      std::visit([&](const auto& all) { return all.errors(left, right, pairs); }, of.fields);
  if (of.correction.size() == 0) return sums;
  const ComplexMatrix corrections =
      mixed_product(left.transpose(), complex_product(of.correction, right.cast<Complex>()));
  for (Index k = 0; const auto [i, j] : pairs) {
    sums[k] = std::lerp(std::abs(corrections(i, j)), sums[k], kUncancelledShare);
    ++k;
  }
  return sums;
}

void judge(const Goal& goal, Approximation& result) {
  std::vector<std::array<Index, 2>> pairs;
  for (Index j = 0; j < goal.kinds.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      if (goal.kinds(i, j) >= 0) pairs.push_back({i, j});
    }
  }
  const Vector errors = residual_products(result, goal.patterns, goal.patterns, pairs);
  const ComplexMatrix entries = mixed_product(
      goal.patterns.transpose(), complex_product(result.form, goal.patterns.cast<Complex>()));
  result.entries = (goal.kinds.array() >= 0).select(entries, 0);
  result.entry_errors.setZero(entries.rows(), entries.cols());
  result.scales.fill(goal.least_scale);
  std::array<double, 2> worst{};
  for (Index k = 0; const auto [i, j] : pairs) {
    const int kind = goal.kinds(i, j);
    const double error = result.entry_errors(i, j) = result.entry_errors(j, i) = errors[k++];
    result.scales.at(kind) = std::max(result.scales.at(kind), std::abs(entries(i, j)));
    worst.at(kind) = std::max(worst.at(kind), std::isnan(error) ? kInfinity : error);
  }
  for (int kind = 0; kind < 2; ++kind) {
    if (worst.at(kind) > 0)
      result.relative_error =
          std::max(result.relative_error, worst.at(kind) / result.scales.at(kind));
  }
}

template <typename Scalar>
void solve_into(Approximation& result, const PortProblem& problem,
                const Coefficients& coefficients) {
  const System<Scalar> system(*result.space, coefficients);
  result.admittance = system.admittance();
  const auto [form, port_values] = problem.drive(*result.space, result.admittance);
  result.form = form;
  const auto& fields = result.fields.emplace<Fields<Scalar>>(
      system.fields(port_values.unaryExpr(&narrowed_to<Scalar>)));
  if (result.space->mesh().dimension == 3) result.correction = fields.products(port_values.rows());
}

Approximation approximate(const PortProblem& problem, std::shared_ptr<const Space> space) {
  Approximation result{.space = std::move(space)};
  const Coefficients coefficients = problem.coefficients(*result.space);
  result.space->require_room(coefficients.is_real());
  (coefficients.is_real() ? solve_into<double> : solve_into<Complex>)(result, problem,
                                                                      coefficients);
  judge(problem.goal, result);
  return result;
}

// The entries have moved by the error that a refinement removed. Where that is far more than the
// residuals lost, as at the meeting of two good conductors, those understate the rest as much.
double allowance_after(const ComplexMatrix& entries, const Matrix& errors,
                       const Approximation& now) {
  // At an electrode's rim, one degree more gains only about one part in that degree of the error.
  // Layers of thin cells, as solids have there, make up for that.
  const Polynomials& polynomials = now.space->polynomials();
  const double least = polynomials.dimension == 2 ? polynomials.degree : kSolidAllowance;
  if (errors.size() == 0) return least;
  const double before = errors.maxCoeff();
  // A solid's new mesh is no refinement of the old one, so its entries move a little in any case.
  const double removed = std::max(before - now.entry_errors.maxCoeff(),
                                  before / (polynomials.dimension == 2 ? 20 : 3));
  return std::clamp((now.entries - entries).cwiseAbs().maxCoeff() / removed, least, kMostAllowance);
}

// In space, the error falls about as fast as the memory grows. A tolerance that even a faster fall
// would not reach is refused now, rather than after minutes.
void require_affordable(double tolerance, double aim, double error, double room) {
  if (error / (room * room) <= aim) return;
  const double affordable = tolerance / aim * error / std::max(room, 1.0);
  const double digit = std::pow(10, std::floor(std::log10(affordable)));
  throw Error(
      Fault::kLimit,
      "the tolerance {:g} would take far more than {:.2g} GiB on this solid; {:.0e} would fit",
      tolerance, most_to_solve() / kGiB, std::ceil(affordable / digit) * digit);
}

}  // namespace

Vector Approximation::fresh_errors(const Matrix& left, const Matrix& right,
                                   std::span<const std::array<Index, 2>> pairs) const {
  return allowance * residual_products(*this, left, right, pairs);
}

// Most protocols ask for the goal's own entries, whose errors are known.
Vector Approximation::errors(const Goal& goal, const Matrix& left, const Matrix& right,
                             std::span<const std::array<Index, 2>> pairs) const {
  const std::vector lefts = multiples_of(goal.patterns, left);
  const std::vector rights = multiples_of(goal.patterns, right);
  if (lefts.empty() || rights.empty()) return fresh_errors(left, right, pairs);
  Vector known(pairs.size());
  for (Index k = 0; const auto [i, j] : pairs) {
    known[k++] = allowance * lefts[i].factor * rights[j].factor *
                 entry_errors(lefts[i].column, rights[j].column);
  }
  return known;
}

// Of the products that a residual takes part in, only those of its strongest pattern count.
Vector Approximation::indicators(const Goal& goal) const {
  const auto by_cell = [&](const auto& all) {
    const Matrix sizes = combined_rows(goal.patterns, all.residuals).view().cwiseAbs2().cwiseSqrt();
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
  return 3 * complex_bytes(form) + std::visit([](const auto& all) { return all.bytes(); }, fields);
}

Adapted adapt(const PortProblem& problem, const Simplices& grid, std::shared_ptr<const Space> space,
              int top_degree, double tolerance) {
  Adapted result;
  Approximation& last = result.approximation;
  int rounds = 0;
  // The last error that was clearly the best so far, and the unknowns that it took.
  std::pair<double, int> record{kInfinity, 0};
  const auto solve = [&] {
    const Approximation before{.entries = last.entries, .entry_errors = last.entry_errors};
    last = {};
    last = approximate(problem, std::move(space));
    last.allowance = allowance_after(before.entries, before.entry_errors, last);
    if (last.relative_error < 0.8 * record.first)
      record = {last.relative_error, last.space->size()};
    return last.error();
  };
  const auto refine = [&](double error) {
    const int dimension = grid.dimension();
    int degree = last.space->polynomials().degree;
    const double room = std::min(kMostToRefine.at(dimension - 2), most_to_solve() / 2) /
                        last.space->bytes_to_solve(last.fields.index() == 0);
    if (problem.demanded && dimension == 3 && degree == top_degree && std::isfinite(error))
      require_affordable(*problem.demanded, tolerance, error, room);
    if (last.space->size() > kFruitlessGrowth * record.second || ++rounds == kMostRounds ||
        !std::isfinite(error) || room < 1)
      return false;
    if (degree < top_degree) {
      ++degree;
    } else {
      const Vector indicators = last.indicators(problem.goal);
      if (!result.grid) result.grid = grid;
      problem.refine(
          *result.grid, last.space->mesh(), indicators,
          indicators.sum() * std::max(tolerance / error, dimension == 3 ? 0.7 / room : 0));
    }
    space = problem.discretise(result.grid ? *result.grid : grid, degree);
    return true;
  };
  refine_to({.aim = tolerance, .limit = kInfinity}, {solve, refine, [] { return ""; }});
  return result;
}

}  // namespace dtn
