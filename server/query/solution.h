// One batch of data, solved by one operator, to be read off at one set of sites. Which estimate a
// case gets depends on the request alone, and never on what is cached.
#pragma once

#include <memory>
#include <optional>

#include "core/laplace/node_map.h"
#include "core/numerics/refinement.h"
#include "server/call.h"
#include "server/query/batch.h"
#include "server/query/sites.h"

namespace dtn::server {

// Refers to all that it is given.
class Solution {
 public:
  Solution(const Call& call, const LoadedOperator& loaded, const Batch& batch, const Sites& sites,
           const Tolerance& tolerance);

  // A network gives only what it was trained for. Flux is smoothed over `window` points, unless 0.
  Answer answer(Quantity quantity, int window = 0);
  Answer loop_totals();

  // For each case, the least tolerance that every answer so far has met.
  const Vector& accuracy() const { return accuracy_; }
  // Where on the boundary a case is fitted worst.
  Point worst_point(Index of_case) const;

 private:
  Answer adaptive_answer(Quantity quantity, const Targets& targets) const;
  Vector accuracy_of(const Answer& adaptive, const std::optional<Matrix>& learned,
                     const Quality& sizes, const Targets& targets) const;
  void judge(Answer& adaptive, const std::optional<Matrix>& learned, const Targets& targets);

  const Call& call_;
  const LoadedOperator& loaded_;
  const Batch& batch_;
  const Sites& sites_;
  const Tolerance& tolerance_;
  // If the data are values at the nodes and nothing else, this bounds their misfit.
  std::shared_ptr<const NodeMisfit> misfit_;
  // Either the answers come from cached matrices, or the data are fitted.
  bool mapped_ = false;
  Fit fit_;
  Vector accuracy_;
};

}  // namespace dtn::server
