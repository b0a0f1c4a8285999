#include "core/poisson/solve.h"

#include "core/checkpoint.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/boundary_rule.h"

namespace dtn {
namespace {

// The liftings' own share of each answer, and what the operator needs to cancel them on the
// boundary.
struct Lifted {
  std::vector<Answer> answers;
  Matrix at_points;
  Matrix at_checks;
  std::vector<Point> gauge;
  Matrix at_gauge;
  Vector sizes;
  Vector flux_sizes;
  std::vector<std::optional<Point>> unresolved;
};

// Where the size of the solution is measured, unless the data give it.
std::vector<Point> gauge_points(const Operator& op) {
  if (op.model().condition.all_held()) return {};
  return points_of(even_nodes(op.domain(), 64 + static_cast<int>(op.domain().loops().size())));
}

// What a lifting gives for the condition's left side.
Vector left_side(const Lifting& lifting, const BoundaryCondition& condition,
                 std::span<const Place> places) {
  const auto [targets, scales] = condition.rows(places, Vector::Ones(std::ssize(places)));
  if (targets.directions.empty()) return lifting.evaluate(targets);
  Vector sum = lifting.evaluate({targets.points, targets.directions});
  if (!targets.levels.empty())
    sum += lifting.evaluate({targets.points})
               .cwiseProduct(Vector::Map(targets.levels.data(), sum.size()));
  return sum.cwiseQuotient(scales);
}

Lifted lift_all(const Operator& op, Index cases, const std::function<Lifting(Index)>& lift,
                std::span<const Targets> wanted) {
  const BoundaryCondition& condition = op.model().condition;
  const std::vector<Place>& points = op.model().collocation.points;
  const std::vector<Place>& checks = op.model().collocation.checks;
  const BoundaryRule rule = condition.floating ? boundary_rule(op) : BoundaryRule();
  const double gain = lifting_gain(op);
  const std::vector<Point> gauge = gauge_points(op);
  Lifted all{.at_points = Matrix(points.size(), cases),
             .at_checks = Matrix(checks.size(), cases),
             .gauge = gauge,
             .at_gauge = Matrix(gauge.size(), cases),
             .sizes = Vector(cases),
             .flux_sizes = Vector(cases)};
  for (const Targets& targets : wanted)
    all.answers.push_back({Matrix(targets.size(), cases), Matrix(targets.size(), cases)});
  for (Index j = 0; j < cases; ++j) {
    const Lifting lifting = lift(j);
    all.at_points.col(j) = left_side(lifting, condition, points);
    all.at_checks.col(j) = left_side(lifting, condition, checks);
    all.sizes[j] = lifting.size();
    all.flux_sizes[j] = lifting.flux_size();
    all.unresolved.push_back(lifting.resolved() ? std::nullopt
                                                : std::optional(lifting.worst_point()));
    const double mean = condition.floating
                            ? lifting.evaluate({points_of(rule.places)}).dot(rule.mean_weights())
                            : 0;
    if (!gauge.empty()) all.at_gauge.col(j) = lifting.evaluate({gauge}).array() - mean;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      for (Index first = 0; first < wanted[k].size(); first += kTargetBlock) {
        checkpoint();
        const Targets block = wanted[k].block(first);
        all.answers[k].values.col(j).segment(first, block.size()) = lifting.evaluate(block);
        all.answers[k].errors.col(j).segment(first, block.size()) = gain * lifting.errors(block);
      }
      if (!wanted[k].derivative()) all.answers[k].values.col(j).array() -= mean;
    }
  }
  return all;
}

}  // namespace

PoissonSolution solve_poisson(const Operator& op, const Fit& boundary, Index cases,
                              const std::function<Lifting(Index)>& lift,
                              std::span<const Targets> wanted) {
  const Collocation& collocation = op.model().collocation;
  Lifted lifted = lift_all(op, cases, lift, wanted);
  Fit fit = op.fit_values(-lifted.at_points, -lifted.at_checks);
  fit.quality.data_size = lifted.sizes;
  fit.quality.flux_size = lifted.flux_sizes;
  fit.add(boundary);
  if (!lifted.gauge.empty()) {
    fit.quality.data_size =
        lifted.sizes + column_sizes(op.evaluate(fit, {lifted.gauge}).values + lifted.at_gauge);
    fit.quality.flux_size =
        fit.quality.flux_size.cwiseMax(fit.quality.data_size / op.domain().diameter());
  }

  PoissonSolution solution;
  Vector accuracy = Vector::Zero(cases);
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    Answer answer = op.evaluate(fit, wanted[k]);
    answer.values += lifted.answers[k].values;
    answer.errors +=
        op.influence().concentrations(wanted[k]).asDiagonal() * lifted.answers[k].errors;
    accuracy = accuracy.cwiseMax(op.accuracy(fit.quality, wanted[k], answer));
    solution.answers.push_back(std::move(answer));
  }
  solution.accuracy = accuracy.maxCoeff(&solution.worst_case);
  Index patch = 0;
  fit.quality.misfit.col(solution.worst_case).maxCoeff(&patch);
  const std::optional<Point>& unresolved = lifted.unresolved[solution.worst_case];
  solution.source_unresolved = unresolved.has_value();
  solution.fit = std::move(fit);
  solution.worst_point = unresolved.value_or(collocation.patches[patch].middle.point);
  return solution;
}

double lifting_gain(const Operator& op) {
  return op.model().condition.all_held() ? 1 : 2 + 2 * kPi * op.influence().drift().resistance;
}

Demand demand_of(Lifting lifting, BoundaryCondition condition) {
  const double size = (1 - kLiftingShare) * lifting.size() / 2;
  return {.data = [lifting = std::move(lifting),
                   condition = std::move(condition)](std::span<const Place> places) -> Matrix {
            return left_side(lifting, condition, places);
          },
          .size = size};
}

}  // namespace dtn
