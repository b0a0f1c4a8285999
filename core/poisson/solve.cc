#include "core/poisson/solve.h"

#include "core/geometry/locate.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

// The liftings' own share of each answer, and what the operator needs to cancel them on the
// boundary.
struct Lifted {
  std::vector<Answer> answers;
  Matrix at_points;
  Matrix at_checks;
  Vector sizes;
  Vector flux_sizes;
  std::vector<std::optional<Point>> unresolved;
};

Lifted lift_all(const Collocation& collocation, Index cases,
                const std::function<Lifting(Index)>& lift, std::span<const Targets> wanted,
                const Checkpoint& checkpoint) {
  const std::vector<Point> points = points_of(collocation.points);
  const std::vector<Point> checks = points_of(collocation.checks);
  Lifted all{.at_points = Matrix(points.size(), cases),
             .at_checks = Matrix(checks.size(), cases),
             .sizes = Vector(cases),
             .flux_sizes = Vector(cases)};
  for (const Targets& targets : wanted)
    all.answers.push_back({Matrix(targets.size(), cases), Matrix(targets.size(), cases)});
  for (Index j = 0; j < cases; ++j) {
    const Lifting lifting = lift(j);
    all.at_points.col(j) = lifting.evaluate({.points = points});
    all.at_checks.col(j) = lifting.evaluate({.points = checks});
    all.sizes[j] = lifting.size();
    all.flux_sizes[j] = lifting.flux_size();
    all.unresolved.push_back(lifting.resolved() ? std::nullopt
                                                : std::optional(lifting.worst_point()));
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      for (Index first = 0; first < wanted[k].size(); first += kTargetBlock) {
        if (checkpoint) checkpoint();
        const Targets block = wanted[k].block(first);
        all.answers[k].values.col(j).segment(first, block.size()) = lifting.evaluate(block);
        all.answers[k].errors.col(j).segment(first, block.size()) = lifting.errors(block);
      }
    }
  }
  return all;
}

}  // namespace

PoissonSolution solve_poisson(const Operator& op, const Fit& boundary, Index cases,
                              const std::function<Lifting(Index)>& lift,
                              std::span<const Targets> wanted, const Checkpoint& checkpoint) {
  const Collocation& collocation = op.model().collocation;
  Lifted lifted = lift_all(collocation, cases, lift, wanted, checkpoint);
  const Index copies = cases / boundary.strengths.cols();
  Fit fit = op.fit_values(-lifted.at_points, -lifted.at_checks);
  fit.strengths += boundary.strengths.replicate(1, copies);
  fit.quality.misfit += boundary.quality.misfit.replicate(1, copies);
  fit.quality.data_size = lifted.sizes + boundary.quality.data_size.replicate(copies, 1);
  fit.quality.flux_size = lifted.flux_sizes + boundary.quality.flux_size.replicate(copies, 1);

  PoissonSolution solution;
  Vector accuracy = Vector::Zero(cases);
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    Answer answer = op.evaluate(fit, wanted[k], checkpoint);
    answer.values += lifted.answers[k].values;
    answer.errors += concentrations(collocation, op.domain().diameter(), wanted[k]).asDiagonal() *
                     lifted.answers[k].errors;
    accuracy = accuracy.cwiseMax(op.accuracy(fit.quality, wanted[k], answer));
    solution.answers.push_back(std::move(answer));
  }
  solution.accuracy = accuracy.maxCoeff(&solution.worst_case);
  Index patch = 0;
  fit.quality.misfit.col(solution.worst_case).maxCoeff(&patch);
  const std::optional<Point>& unresolved = lifted.unresolved[solution.worst_case];
  solution.source_unresolved = unresolved.has_value();
  solution.worst_point = unresolved.value_or(collocation.patches[patch].middle.point);
  return solution;
}

Demand demand_of(Lifting lifting) {
  const double size = (1 - kLiftingShare) * lifting.size() / 2;
  return {.data = [lifting = std::move(lifting)](std::span<const Place> places) -> Matrix {
            return lifting.evaluate({.points = points_of(places)});
          },
          .size = size};
}

}  // namespace dtn
