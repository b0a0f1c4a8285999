#include "server/query/accuracy.h"

#include <algorithm>

#include "core/laplace/training.h"
#include "server/api_error.h"

namespace dtn::server {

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

bool meets_aim(const LoadedOperator& loaded, double accuracy) {
  const v1::TrainingOptions& options = loaded.recipe->options;
  if (options.has_tolerance()) return accuracy <= options.tolerance();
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
                 accuracy, demanded ? "the tolerance " : "", limit, advice());
}

void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read) {
  const std::span<const Expression> expressions = batch.expressions();
  // An expression that is not finite should fail now, rather than after a job.
  if (!expressions.empty() && !selection.trained()) {
    batch.at(selection.domain(), selection.recipe().nodes);
  }
  while (true) {
    Solution solution(call, selection.loaded(), batch, sites);
    read(solution);
    Index worst = 0;
    const double accuracy = solution.accuracy().maxCoeff(&worst);
    if (meets_aim(selection.loaded(), accuracy)) return;

    const Recipe& recipe = selection.recipe();
    if (selection.loaded().has_network()) {
      if (!recipe.options.has_tolerance()) return;
      require_acceptable(recipe, accuracy, [] { return "Use more nodes, or the adaptive method"; });
    }
    v1::TrainingOptions finer = recipe.options;
    if (!resolve_instead(expressions, finer.mutable_resolve())) {
      require_acceptable(recipe, accuracy, [&] {
        const std::string place = selection.domain().describe(solution.worst_point(worst));
        return expressions.empty()
                   ? fmt::format(
                         "The samples of case {} are too sparse or too rough near {}; give "
                         "more of them, or ask for a looser tolerance",
                         worst + 1, place)
                   : fmt::format(
                         "No operator within the size limit resolves {} near {}; smooth it "
                         "there, or ask for a looser tolerance",
                         expressions[worst].quoted(), place);
      });
      return;
    }
    selection.refine(finer, fmt::format("the expression {} needs a finer operator",
                                        expressions[worst].quoted()));
  }
}

}  // namespace dtn::server
