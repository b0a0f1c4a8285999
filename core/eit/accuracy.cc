#include "core/eit/accuracy.h"

#include "core/numerics/refinement.h"

namespace dtn {
namespace {

constexpr double kTightestAim = 1e-12;
constexpr int kMostOperators = 6;

double ratio_of_largest(const MatrixView& errors, const Matrix& sizes) {
  double error = 0;
  double largest = 0;
  for (Index i = 0; i < sizes.size(); ++i) {
    if (!std::isfinite(sizes(i))) continue;
    error = std::max(error, errors.data()[i]);
    largest = std::max(largest, sizes(i));
  }
  return largest > 0 ? error / largest : 0;
}

}  // namespace

void answer_accurately(ForwardModel& model, const Medium& medium, std::optional<double> tolerance,
                       const EitQuery& query) {
  Tolerance promise = model.tolerance_for(medium, tolerance);
  double aim = std::exchange(promise.aim, tolerance.value_or(promise.aim));
  std::shared_ptr<const ForwardSolution> solution;
  const auto solve = [&] {
    solution = query.solve ? query.solve(aim) : model.solve(medium, aim);
    return tolerance ? query.read(*solution) : solution->error();
  };

  // A finer operator must halve the error. Far from the limit, the first one that fails is the
  // last.
  std::vector<double> errors;
  const auto finer_operator = [&] {
    const std::size_t patience = solution->error() > kWorstAcceptable / 10 ? 2 : 1;
    const bool gaining =
        errors.size() < patience || solution->error() < errors[errors.size() - patience] / 2;
    if (!gaining || errors.size() + 1 == kMostOperators) return false;
    if (!model.refine(*solution, aim)) return false;
    errors.push_back(solution->error());
    return true;
  };
  // An answer can be far smaller than the largest voltage, or more sensitive.
  const auto tighter_aim = [&](double error) {
    if (!tolerance || aim <= kTightestAim || aim < solution->error() / 1e5) return false;
    aim = std::min(aim, solution->error()) * std::clamp(*tolerance / error / 2, 1e-3, 0.2);
    return true;
  };
  const auto refine = [&](double error) {
    return (solution->error() > aim && finer_operator()) || tighter_aim(error);
  };
  refine_to(promise,
            {solve, refine, [&] {
               return fmt::format(
                   "The solution is worst near {}; widen any narrow gap there, "
                   "soften any contrast, give outlines as splines, or ask for a looser tolerance",
                   model.body().describe(solution->worst_point()));
             }});
  if (!tolerance) query.read(*solution);
}

double relative_error(const Phasors& answer) {
  return ratio_of_largest(answer.errors, answer.values.cwiseAbs());
}

double relative_error(const JacobianView& jacobian) {
  Matrix sizes = jacobian.values.cwiseAbs();
  if (jacobian.values_imag.size() > 0) sizes = sizes.cwiseMax(jacobian.values_imag.cwiseAbs());
  return ratio_of_largest(jacobian.errors, sizes);
}

}  // namespace dtn
