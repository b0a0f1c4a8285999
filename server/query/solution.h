// One batch of data, solved by one operator, to be read off at one set of sites.
#pragma once

#include <memory>
#include <optional>

#include "core/laplace/node_map.h"
#include "server/call.h"
#include "server/query/batch.h"
#include "server/query/sites.h"

namespace dtn::server {

// Refers to all that it is given.
class Solution {
 public:
  // `demanding` says that the query has an explicit tolerance.
  Solution(const Call& call, const LoadedOperator& loaded, const Batch& batch, const Sites& sites,
           bool demanding);

  // A network gives only what it was trained for. Flux is smoothed over `window` points, unless 0.
  Answer answer(Quantity quantity, int window = 0);
  Answer loop_totals();

  // For each case, the least tolerance that every answer so far has met.
  const Vector& accuracy() const { return accuracy_; }
  // Where on the boundary a case is fitted worst.
  Point worst_point(Index of_case) const;

 private:
  Answer adaptive_answer(Quantity quantity, const Targets& targets) const;

  const Call& call_;
  const LoadedOperator& loaded_;
  const Batch& batch_;
  const Sites& sites_;
  // Values at the nodes are held only to an explicit tolerance, and otherwise spared the reckoning.
  bool judged_;
  // Either the answers come from cached matrices, or the data are fitted.
  std::shared_ptr<const NodeMap> nodes_;
  // With cached matrices it has no strengths, and a quality only if it is judged.
  Fit fit_;
  Vector accuracy_;
};

}  // namespace dtn::server
