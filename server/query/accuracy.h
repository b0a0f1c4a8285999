// The steps of the refinement loop for boundary data: which tolerance holds, and which operator is
// finer.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/numerics/refinement.h"
#include "server/query/selection.h"
#include "server/query/solution.h"

namespace dtn::server {

// The query's own, or the default. What is `lenient`, such as samples, has no limit by default.
Tolerance tolerance_of(Selection& selection, bool lenient = false);

// Moves on to the operator for conditions of these kinds, whatever their formulas.
void select_conditions(Selection& selection, std::vector<Condition> conditions);

// The next operator to try for these data, if any: one that resolves them, and then, in place of
// one for a looser tolerance, the default's. So what the default meets is never refused.
std::optional<v1::TrainingOptions> finer_options(const Selection& selection, const Batch& batch,
                                                 std::span<const Expression> sources = {});
std::optional<v1::TrainingOptions> default_instead(const Selection& selection);

// If the selection's outputs are fixed in training, moves on to the operator whose outputs are
// these.
void fix_outputs(Selection& selection, const Sites& sites, Quantity quantity);

// Calls `read` with the batch's solution, and again with a finer one if the answers that it took
// were not good enough.
void solve_accurately(const Call& call, Selection& selection, const Batch& batch,
                      const Sites& sites, const std::function<void(Solution&)>& read);

}  // namespace dtn::server
