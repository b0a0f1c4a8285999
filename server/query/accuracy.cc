#include "server/query/accuracy.h"

#include <algorithm>

#include "core/geometry/locate.h"
#include "core/laplace/training.h"
#include "server/api_error.h"
#include "server/wire/conditions.h"
#include "server/wire/matrix.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

// Whether any of the expressions is missing from a list to resolve. If so, they replace the list.
bool resolve_instead(std::span<const Expression> expressions,
                     google::protobuf::RepeatedPtrField<std::string>* list) {
  const auto listed = [&](const Expression& one) {
    return std::ranges::count(*list, one.text()) > 0;
  };
  if (std::ranges::all_of(expressions, listed)) return false;
  list->Clear();
  for (const Expression& expression : expressions) *list->Add() = expression.text();
  return true;
}

// Whether they were not in the options already.
bool set_conditions(std::span<const Condition> conditions, v1::TrainingOptions& options) {
  const std::string before = options.SerializeAsString();
  *options.mutable_conditions() = write_conditions(conditions);
  return options.SerializeAsString() != before;
}

}  // namespace

void select_conditions(Selection& selection, std::vector<Condition> conditions) {
  if (conditions.empty() && selection.spec().options.conditions().empty()) return;
  v1::TrainingOptions options = selection.spec().options;
  if (!set_conditions(conditions, options)) return;
  for (Condition& condition : conditions) {
    if (!condition.formula.empty()) condition.formula = "0";
  }
  set_conditions(conditions, options);
  selection.change(options);
}

std::optional<v1::TrainingOptions> finer_options(const Selection& selection, const Batch& batch,
                                                 std::span<const Expression> sources) {
  v1::TrainingOptions finer = selection.spec().options;
  bool changed = resolve_instead(batch.expressions(), finer.mutable_resolve());
  changed |= resolve_instead(sources, finer.mutable_resolve_sources());
  changed |= set_conditions(batch.conditions().list(), finer);
  const std::vector<Place> nodes =
      batch.closer_nodes(selection.asked(), aimed_tolerance(selection.spec().options));
  if (!nodes.empty()) {
    const v1::Matrix points = write_points(selection.domain(), points_of(nodes));
    changed |= points.SerializeAsString() != finer.node_points().SerializeAsString();
    *finer.mutable_node_points() = points;
  }
  return changed ? finer : default_instead(selection);
}

std::optional<v1::TrainingOptions> default_instead(const Selection& selection) {
  if (selection.spec().options.tolerance() <= kDefaultTolerance) return std::nullopt;
  v1::TrainingOptions options = selection.asked().options;
  options.clear_tolerance();
  *options.mutable_conditions() = selection.spec().options.conditions();
  return options;
}

Tolerance tolerance_of(Selection& selection, bool lenient) {
  const v1::TrainingOptions& options = selection.asked().options;
  if (options.has_tolerance()) return Tolerance::of(options.tolerance(), 0);
  // Where the shape itself held training back, no refinement for the data's sake would do better.
  const v1::TrainingReport& report = selection.loaded().report;
  const double reached = std::max(report.value_error(), report.flux_error() / kFluxAllowance);
  return {.aim = reached <= kDefaultTolerance ? kDefaultTolerance
                                              : std::min(10 * reached, kWorstAcceptable),
          .limit = lenient ? kInfinity : kWorstAcceptable};
}

void fix_outputs(Selection& selection, const Sites& sites, Quantity quantity) {
  const auto fix = selection.spec().method().fix_outputs;
  if (fix == nullptr) return;
  const v1::Matrix points = sites.kind == Sites::Kind::kGrid
                                ? write_positions(selection.body(), sites.positions)
                                : sites.as_given;
  v1::TrainingOptions options = selection.spec().options;
  fix(options, sites.kind == Sites::Kind::kNodes ? nullptr : &points, quantity == Quantity::kFlux);
  selection.change(options);
}

void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read) {
  const std::span<const Expression> expressions = batch.expressions();
  select_conditions(selection, batch.conditions().list());
  // An expression that is not finite should fail now, rather than after a job.
  if (!expressions.empty() && !selection.trained()) batch.at(selection.spec().nodes);
  const bool learned = selection.loaded().has_network();
  const Tolerance tolerance = tolerance_of(selection, learned || expressions.empty());
  std::optional<Solution> solution;
  Index worst = 0;
  const auto solve = [&] {
    read(solution.emplace(call, selection.loaded(), batch, sites, tolerance));
    return solution->accuracy().maxCoeff(&worst);
  };
  const auto data = [&] {
    return expressions.empty() || !batch.conditions().homogeneous()
               ? fmt::format("case {}", worst + 1)
               : fmt::format("the expression {}", expressions[worst].quoted());
  };
  const auto refine = [&](double /*error*/) {
    const auto finer = learned ? std::nullopt : finer_options(selection, batch);
    if (finer) selection.refine(*finer, data() + " needs a finer operator");
    return finer.has_value();
  };
  const auto advice = [&]() -> std::string {
    if (learned) return "Use more nodes, or the adaptive method";
    const std::string place = selection.domain().describe(solution->worst_point(worst));
    if (expressions.empty()) {
      return fmt::format(
          "The samples of {} are too rough near {}; add more if they are sparse there, smooth them "
          "if they are dense, or ask for a looser tolerance",
          data(), place);
    }
    return fmt::format(
        "No operator within the size limit resolves {} near {}; smooth it there, or ask for a "
        "looser tolerance",
        data(), place);
  };
  refine_to(tolerance, {solve, refine, advice});
}

}  // namespace dtn::server
