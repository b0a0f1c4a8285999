#include "server/query/accuracy.h"

#include <algorithm>

#include "core/geometry/locate.h"
#include "core/laplace/training.h"
#include "server/api_error.h"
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

}  // namespace

std::optional<v1::TrainingOptions> finer_options(const Selection& selection, const Batch& batch,
                                                 std::span<const Expression> sources) {
  v1::TrainingOptions finer = selection.recipe().options;
  bool changed = resolve_instead(batch.expressions(), finer.mutable_resolve());
  changed |= resolve_instead(sources, finer.mutable_resolve_sources());
  const std::vector<Place> nodes =
      batch.closer_nodes(selection.asked(), aimed_tolerance(selection.recipe().options));
  if (!nodes.empty()) {
    const v1::Matrix points = write_points(selection.domain(), points_of(nodes));
    changed |= points.SerializeAsString() != finer.node_points().SerializeAsString();
    *finer.mutable_node_points() = points;
  }
  return changed ? finer : default_instead(selection);
}

std::optional<v1::TrainingOptions> default_instead(const Selection& selection) {
  if (selection.recipe().options.tolerance() <= kDefaultTolerance) return std::nullopt;
  v1::TrainingOptions options = selection.asked().options;
  options.clear_tolerance();
  return options;
}

bool meets_aim(Selection& selection, double accuracy) {
  const v1::TrainingOptions& options = selection.asked().options;
  if (options.has_tolerance()) return accuracy <= options.tolerance();
  const LoadedOperator& loaded = selection.loaded();
  // Where the shape itself held training back, no refinement for the data's sake would do better.
  const double reached =
      std::max(loaded.report.value_error(), loaded.report.flux_error() / kFluxAllowance);
  return accuracy <= (reached <= kDefaultTolerance ? kDefaultTolerance
                                                   : std::min(10 * reached, kWorstAcceptable));
}

void require_acceptable(const Recipe& recipe, double accuracy,
                        const std::function<std::string()>& advice) {
  const bool demanded = recipe.options.has_tolerance();
  const double limit = demanded ? recipe.options.tolerance() : kWorstAcceptable;
  if (accuracy <= limit) return;
  throw ApiError(v1::REASON_ACCURACY_NOT_REACHED,
                 "the answer's relative error may be {:.1e}, which is short of {}{:g}. {}",
                 std::min(accuracy, 1.0), demanded ? "the tolerance " : "", limit, advice());
}

void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read) {
  const std::span<const Expression> expressions = batch.expressions();
  // An expression that is not finite should fail now, rather than after a job.
  if (!expressions.empty() && !selection.trained()) {
    batch.at(selection.domain(), selection.recipe().nodes);
  }
  const Recipe& asked = selection.asked();
  const bool demanding = asked.options.has_tolerance();
  while (true) {
    Solution solution(call, selection.loaded(), batch, sites, demanding);
    read(solution);
    Index worst = 0;
    const double accuracy = solution.accuracy().maxCoeff(&worst);
    if (meets_aim(selection, accuracy)) return;

    if (selection.loaded().has_network()) {
      if (!demanding) return;
      require_acceptable(asked, accuracy, [] { return "Use more nodes, or the adaptive method"; });
    }
    const std::string data = expressions.empty()
                                 ? fmt::format("case {}", worst + 1)
                                 : fmt::format("the expression {}", expressions[worst].quoted());
    if (const auto finer = finer_options(selection, batch)) {
      selection.refine(*finer, data + " needs a finer operator");
      continue;
    }
    if (expressions.empty() && !demanding) return;
    require_acceptable(asked, accuracy, [&] {
      const std::string place = selection.domain().describe(solution.worst_point(worst));
      return expressions.empty()
                 ? fmt::format(
                       "The samples of {} are too rough near {}; add more if they are sparse "
                       "there, smooth them if they are dense, or ask for a looser tolerance",
                       data, place)
                 : fmt::format(
                       "No operator within the size limit resolves {} near {}; smooth it there, "
                       "or ask for a looser tolerance",
                       data, place);
    });
    return;
  }
}

}  // namespace dtn::server
