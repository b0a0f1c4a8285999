#include "server/query/solution.h"

#include "core/laplace/loop_flux.h"
#include "core/learned/network/smoothing.h"

namespace dtn::server {
namespace {

constexpr Index kMostMappedEntries = Index{1} << 22;
// Check points times sources. Making a matrix costs at most that much for each site.
constexpr Index kMostMappedChecks = Index{1} << 26;

// A NodeMisfit knows nothing of formulas, or of whether Neumann data are compatible.
bool is_linear_in_nodes(const Batch& batch) {
  const Conditions& conditions = batch.conditions();
  return batch.given_at_nodes() && conditions.homogeneous() && !conditions.left_side().floating;
}

// A matrix costs about as much as one case for each site, so it waits for a second visit or a batch
// of that size.
bool worth_a_matrix(const Operator& op, const Batch& batch, const Sites& sites) {
  const Collocation& collocation = op.model().collocation;
  const Index nodes = batch.values().rows();
  const Index widest = std::max(nodes, std::ssize(collocation.patches) / 4);
  if (sites.points.empty() || std::ssize(sites.points) * widest > kMostMappedEntries ||
      std::ssize(collocation.checks) * op.model().sources.size() > kMostMappedChecks)
    return false;
  return batch.cases() >= std::ssize(sites.points) || sites.visited.exchange(true);
}

}  // namespace

Solution::Solution(const Call& call, const LoadedOperator& loaded, const Batch& batch,
                   const Sites& sites, const Tolerance& tolerance)
    : call_(call),
      loaded_(loaded),
      batch_(batch),
      sites_(sites),
      tolerance_(tolerance),
      accuracy_(Vector::Zero(batch.cases())) {
  if (!is_linear_in_nodes(batch)) {
    fit_ = batch.fit(loaded);
    loaded.op.require_compatible(fit_, /*sampled=*/batch.expressions().empty());
    return;
  }
  misfit_ = call.cached(Key<NodeMisfit>(loaded.serial),
                        [&] { return std::make_shared<NodeMisfit>(loaded.op, loaded.from_nodes); });
  mapped_ = worth_a_matrix(loaded.op, batch, sites);
  if (mapped_) return;
  fit_ = batch.fit(loaded);
  fit_.quality.misfit = misfit_->spread() * misfit_->levels(batch.values());
}

Answer Solution::adaptive_answer(Quantity quantity, const Targets& targets) const {
  if (!mapped_) return loaded_.op.evaluate(fit_, targets);
  const auto map = call_.cached(Key<NodeMap>(loaded_.serial, sites_.serial, quantity), [&] {
    return std::make_shared<NodeMap>(loaded_.op, loaded_.from_nodes, *misfit_, targets);
  });
  return map->apply(*misfit_, batch_.values());
}

Vector Solution::accuracy_of(const Answer& adaptive, const std::optional<Matrix>& learned,
                             const Quality& sizes, const Targets& targets) const {
  if (learned) return loaded_.op.accuracy(sizes, targets, adaptive.replaced_by(*learned));
  return loaded_.op.accuracy(sizes, targets, adaptive);
}

// Values at the nodes are held only to an explicit tolerance. The bound on their misfit is loose,
// so the cases that miss it are fitted, for the misfit itself.
void Solution::judge(Answer& adaptive, const std::optional<Matrix>& learned,
                     const Targets& targets) {
  if (!misfit_) {
    accuracy_ = accuracy_.cwiseMax(accuracy_of(adaptive, learned, fit_.quality, targets));
    return;
  }
  if (!tolerance_.demanded) return;
  const Operator& op = loaded_.op;
  Quality sizes{.data_size = misfit_->held_sizes(batch_.values())};
  sizes.flux_size = sizes.data_size / op.domain().diameter();
  Vector accuracy = accuracy_of(adaptive, learned, sizes, targets);
  std::vector<Index> missed;
  for (Index j = 0; j < accuracy.size(); ++j) {
    if (accuracy[j] > tolerance_.aim) missed.push_back(j);
  }
  if (!missed.empty()) {
    require_room(op, std::ssize(missed));
    const Fit fit = op.fit(loaded_.from_nodes, batch_.values()(Eigen::all, missed));
    const Answer sharp = op.evaluate(fit, targets);
    adaptive.values(Eigen::all, missed) = sharp.values;
    adaptive.errors(Eigen::all, missed) = sharp.errors;
    sizes.data_size(missed) = fit.quality.data_size;
    sizes.flux_size(missed) = fit.quality.flux_size;
    accuracy = accuracy_of(adaptive, learned, sizes, targets);
  }
  accuracy_ = accuracy_.cwiseMax(accuracy);
}

Answer Solution::answer(Quantity quantity, int window) {
  const std::vector<Point> directions = sites_.directions(quantity);
  const Targets targets{.points = sites_.points, .directions = directions};
  const auto smooth = [&](const Matrix& values) {
    return window > 0 ? smoothed(loaded_.op.domain(), sites_.places, values, window) : values;
  };
  Answer adaptive = adaptive_answer(quantity, targets);
  std::optional<Matrix> learned;
  if (loaded_.has_network()) {
    learned = smooth(loaded_.network.apply(
        batch_.given_at_nodes() ? batch_.values() : batch_.at(loaded_.spec->nodes)));
  }
  judge(adaptive, learned, targets);
  if (learned) return adaptive.replaced_by(std::move(*learned));
  // No finer operator could undo what smoothing changes, so that counts in the estimate alone.
  if (window > 0) return adaptive.replaced_by(smooth(adaptive.values));
  return adaptive;
}

Answer Solution::loop_totals() {
  const Fit fit = misfit_ ? batch_.fit(loaded_) : fit_;
  Answer totals = loop_flux(loaded_.op, fit);
  if (!misfit_ || tolerance_.demanded)
    accuracy_ = accuracy_.cwiseMax(loop_flux_accuracy(fit.quality, totals));
  return totals;
}

Point Solution::worst_point(Index of_case) const {
  const Operator& op = loaded_.op;
  const Fit fit = misfit_ ? op.fit(loaded_.from_nodes, batch_.values().col(of_case)) : fit_;
  Index patch = 0;
  fit.quality.misfit.col(misfit_ ? 0 : of_case).maxCoeff(&patch);
  return op.model().collocation.patches[patch].middle.point;
}

}  // namespace dtn::server
