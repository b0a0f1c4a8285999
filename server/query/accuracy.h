// The promise on accuracy. An answer is given if it meets the tolerance. If it does not, and a
// finer operator would help, that one answers. Failing that, an explicit tolerance is an error,
// while the default lets anything up to kWorstAcceptable pass, with its estimate. Samples and
// networks are held only to an explicit tolerance.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/query/selection.h"
#include "server/query/solution.h"

namespace dtn::server {

// Whether an answer of this accuracy is all that could be asked of the selected operator.
bool meets_aim(Selection& selection, double accuracy);

// For when no finer operator would help. `advice` is asked only if this throws.
void require_acceptable(const Recipe& recipe, double accuracy,
                        const std::function<std::string()>& advice);

// The next operator to try for these data, if any: one that resolves them, and then, in place of
// one for a looser tolerance, the default's. So what the default meets is never refused.
std::optional<v1::TrainingOptions> finer_options(const Selection& selection, const Batch& batch,
                                                 std::span<const Expression> sources = {});
std::optional<v1::TrainingOptions> default_instead(const Selection& selection);

// Calls `read` with the batch's solution, and again with a finer one if the answers that it took
// were not good enough.
void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read);

}  // namespace dtn::server
