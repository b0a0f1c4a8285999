#include "server/query/solution.h"

#include "core/laplace/loop_flux.h"
#include "core/learned/network/smoothing.h"

namespace dtn::server {
namespace {

constexpr Index kMostMappedEntries = Index{1} << 22;

// A matrix costs about as much as one case for each node, so it waits for a second visit or a batch
// of that size.
bool worth_a_matrix(const Batch& batch, const Sites& sites) {
  if (!batch.given_at_nodes()) return false;
  const Index nodes = batch.values().rows();
  if (sites.points.empty() || std::ssize(sites.points) * nodes > kMostMappedEntries) return false;
  return batch.cases() >= nodes || sites.visited.exchange(true);
}

}  // namespace

std::shared_ptr<const NodeMap> node_map(const Call& call, const LoadedOperator& loaded) {
  return call.cached(Key<NodeMap>(loaded.serial),
                     [&] { return std::make_shared<NodeMap>(loaded.op, loaded.from_nodes); });
}

Solution::Solution(const Call& call, const LoadedOperator& loaded, const Batch& batch,
                   const Sites& sites, bool demanding)
    : call_(call),
      loaded_(loaded),
      batch_(batch),
      sites_(sites),
      judged_(demanding || !batch.given_at_nodes()),
      accuracy_(Vector::Zero(batch.cases())) {
  if (worth_a_matrix(batch, sites)) {
    nodes_ = node_map(call, loaded);
    if (judged_) fit_.quality = nodes_->assess(loaded.op, batch.values());
  } else {
    fit_ = batch.fit(loaded);
  }
}

Answer Solution::adaptive_answer(Quantity quantity, const Targets& targets) const {
  if (!nodes_) return loaded_.op.evaluate(fit_, targets, call_.checkpoint);
  const auto map = call_.cached(Key<TargetMap>(loaded_.serial, sites_.serial, quantity), [&] {
    return std::make_shared<TargetMap>(loaded_.op, *nodes_, targets);
  });
  return judged_ ? map->apply(batch_.values(), fit_.quality)
                 : map->apply(loaded_.op, *nodes_, batch_.values());
}

Answer Solution::answer(Quantity quantity, int window) {
  const Domain& domain = loaded_.op.domain();
  const std::vector<Point> directions = sites_.directions(quantity);
  const Targets targets{.points = sites_.points, .directions = directions};
  Answer answer = adaptive_answer(quantity, targets);
  if (loaded_.has_network()) {
    Matrix learned = loaded_.network.apply(
        batch_.given_at_nodes() ? batch_.values() : batch_.at(domain, loaded_.spec->nodes));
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
