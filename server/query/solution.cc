#include "server/query/solution.h"

#include "core/laplace/loop_flux.h"
#include "core/learned/network/smoothing.h"

namespace dtn::server {
namespace {

constexpr Index kMostMappedEntries = Index{1} << 22;
// Check points times sources. Making the matrices costs that much for each node.
constexpr Index kMostMappedChecks = Index{1} << 26;

// A matrix costs about as much as one case for each node, so it waits for a second visit or a batch
// of that size. It knows nothing of formulas, or of whether Neumann data are compatible.
bool worth_a_matrix(const Operator& op, const Batch& batch, const Sites& sites) {
  const Conditions& conditions = batch.conditions();
  if (!batch.given_at_nodes() || !conditions.homogeneous() || conditions.left_side().floating)
    return false;
  const Collocation& collocation = op.model().collocation;
  const Index nodes = batch.values().rows();
  const Index widest = std::max(nodes, std::ssize(collocation.patches) / 4);
  if (sites.points.empty() || std::ssize(sites.points) * widest > kMostMappedEntries ||
      std::ssize(collocation.checks) * op.model().sources.size() > kMostMappedChecks)
    return false;
  return batch.cases() >= nodes || sites.visited.exchange(true);
}

}  // namespace

Solution::Solution(const Call& call, const LoadedOperator& loaded, const Batch& batch,
                   const Sites& sites, bool demanding)
    : call_(call),
      loaded_(loaded),
      batch_(batch),
      sites_(sites),
      judged_(demanding || !batch.given_at_nodes() || !batch.conditions().homogeneous()),
      accuracy_(Vector::Zero(batch.cases())) {
  if (worth_a_matrix(loaded.op, batch, sites)) {
    nodes_ = call.cached(Key<NodeMap>(loaded.serial),
                         [&] { return std::make_shared<NodeMap>(loaded.op, loaded.from_nodes); });
    if (judged_) fit_.quality = nodes_->assess(loaded.op, batch.values());
  } else {
    fit_ = batch.fit(loaded);
    loaded.op.require_compatible(fit_, /*sampled=*/batch.expressions().empty());
  }
}

Answer Solution::adaptive_answer(Quantity quantity, const Targets& targets) const {
  if (!nodes_) return loaded_.op.evaluate(fit_, targets, call_.checkpoint);
  const auto map = call_.cached(Key<TargetMap>(loaded_.serial, sites_.serial, quantity), [&] {
    return std::make_shared<TargetMap>(loaded_.op, *nodes_, targets);
  });
  return judged_ ? map->apply(loaded_.op, batch_.values(), fit_.quality)
                 : map->apply(loaded_.op, *nodes_, batch_.values());
}

Answer Solution::answer(Quantity quantity, int window) {
  const Domain& domain = loaded_.op.domain();
  const std::vector<Point> directions = sites_.directions(quantity);
  const Targets targets{.points = sites_.points, .directions = directions};
  Answer answer = adaptive_answer(quantity, targets);
  if (loaded_.has_network()) {
    Matrix learned = loaded_.network.apply(
        batch_.given_at_nodes() ? batch_.values() : batch_.at(loaded_.spec->nodes));
    answer = answer.replaced_by(window > 0 ? smoothed(domain, sites_.places, learned, window)
                                           : std::move(learned));
  }
  if (judged_) accuracy_ = accuracy_.cwiseMax(loaded_.op.accuracy(fit_.quality, targets, answer));
  // No finer operator could undo what smoothing changes, so that counts in the estimate alone.
  if (window > 0 && !loaded_.has_network()) {
    answer = answer.replaced_by(smoothed(domain, sites_.places, answer.values, window));
  }
  return answer;
}

Answer Solution::loop_totals() {
  if (nodes_) fit_ = batch_.fit(loaded_);
  Answer totals = loop_flux(loaded_.op, fit_);
  if (judged_) accuracy_ = accuracy_.cwiseMax(loop_flux_accuracy(fit_.quality, totals));
  return totals;
}

Point Solution::worst_point(Index of_case) const {
  Index patch = 0;
  fit_.quality.misfit.col(of_case).maxCoeff(&patch);
  return loaded_.op.model().collocation.patches[patch].middle.point;
}

}  // namespace dtn::server
