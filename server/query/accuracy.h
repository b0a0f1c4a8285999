// The promise on accuracy. An answer is given if it meets the tolerance. If it does not, and a
// finer operator would help, that one answers. Failing that, an explicit tolerance is an error,
// while the default lets anything up to kWorstAcceptable pass, with its estimate. Samples and
// networks are held only to an explicit tolerance.
#pragma once

#include <functional>
#include <string>

#include "server/query/selection.h"
#include "server/query/solution.h"

namespace dtn::server {

// Whether an answer of this accuracy is all that could be asked of the operator.
bool meets_aim(const LoadedOperator& loaded, double accuracy);

// For when no finer operator would help. `advice` is asked only if this throws.
void require_acceptable(const Recipe& recipe, double accuracy,
                        const std::function<std::string()>& advice);

// Whether any of the expressions is missing from a list to resolve. If so, they replace the list.
bool resolve_instead(std::span<const Expression> expressions,
                     google::protobuf::RepeatedPtrField<std::string>* list);

// Calls `read` with the batch's solution, and again with a finer one if the answers that it took
// were not good enough.
void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read);

}  // namespace dtn::server
