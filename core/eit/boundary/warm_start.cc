#include "core/eit/boundary/warm_start.h"

#include <algorithm>

namespace dtn {
namespace {

constexpr std::size_t kMostStages = 12;
constexpr std::size_t kMostDepths = 8;

double least_distance(std::span<const Place> some, std::span<const Place> others) {
  double square = kInfinity;
  for (const Place& one : some) {
    for (const Place& other : others) square = std::min(square, std::norm(one.point - other.point));
  }
  return std::sqrt(square);
}

std::size_t bytes_in(const auto&... parts) { return ((parts ? parts->bytes() : 0) + ...); }

}  // namespace

void WarmStart::retain(const ElectrodeOperator& op, ElectrodeModel model, const ComplexVector& zeta,
                       const std::shared_ptr<const Inclusions>& inclusions) {
  if (inclusions && !(inclusions_ && *inclusions_ == *inclusions)) {
    inclusions_ = inclusions;
    stages_.clear();
    plan = {};
  }
  if (contacts_ && contacts_->model == model && contacts_->zeta == zeta &&
      (!inclusions || contacts_->takes_potentials()))
    return;
  contacts_ = std::make_shared<Contacts>(op, model, zeta, inclusions != nullptr);
  incident_ = nullptr;
  plan = {};
  for (Stages& one : stages_) one = {one.interfaces, one.own_flux, one.checks, one.coupling};
  for (auto& [depth, one] : by_depth_) one = {one.proxies, one.coupling};
}

std::vector<Panel> WarmStart::coarsest_panels(const ElectrodeOperator& op) const {
  if (!stages_.empty()) return stages_.front().interfaces->panels();
  return first_panels(*inclusions_, electrode_ends(op.domain(), op.electrodes()));
}

Stages& WarmStart::free_stages(const ElectrodeOperator& op, std::vector<Panel> panels) {
  auto found = std::ranges::find_if(
      stages_, [&](const Stages& one) { return one.interfaces->panels() == panels; });
  if (found == stages_.end()) {
    if (stages_.size() == kMostStages) stages_.resize(kMostStages / 2);
    const auto made =
        std::make_shared<Interfaces>(inclusions_, std::move(panels), op.domain().diameter());
    found = stages_.insert(
        stages_.end(), {made, std::make_shared<Matrix>(made->own_flux(Interfaces::At::kNodes))});
  }
  if (!incident_) incident_ = std::make_shared<IncidentField>(op, *contacts_);
  if (!found->incident)
    found->incident = std::make_shared<ComplexMatrix>(incident_->flux(op, *found->interfaces));
  return *found;
}

const Reduced& WarmStart::reduce(const ElectrodeOperator& op, Stages& stages, bool compress) {
  auto& [interfaces, own_flux, checks, coupling, incident, direct, compressed] = stages;
  if (!checks) checks = std::make_shared<CheckRows>(op, *interfaces);
  if (compress && !compressed) compressed = through_proxies(op, stages);
  if (compress && compressed) return *compressed;
  if (!coupling) coupling = std::make_shared<Coupling>(op, *interfaces);
  if (!direct)
    direct = std::make_shared<Reduced>(op, *interfaces, *own_flux,
                                       std::make_shared<Response>(op, coupling, *contacts_));
  if (compress) compressed = direct;
  return *direct;
}

std::shared_ptr<const Reduced> WarmStart::through_proxies(const ElectrodeOperator& op,
                                                          const Stages& stages) {
  const std::span<const Place> nodes = stages.interfaces->nodes();
  const std::optional<double> depth = Proxies::depth_for(
      op.domain(), least_distance(nodes, op.model().collocation.checks), std::ssize(nodes));
  if (!depth) return nullptr;
  const auto& [proxies, coupling, response, regular] = proxy_stages(op, *depth);
  return std::make_shared<Reduced>(op, *stages.interfaces, *stages.own_flux, response, proxies,
                                   *regular);
}

const WarmStart::ProxyStages& WarmStart::proxy_stages(const ElectrodeOperator& op, double depth) {
  // The shallowest are the largest.
  if (by_depth_.size() == kMostDepths && !by_depth_.contains(depth))
    by_depth_.erase(by_depth_.begin());
  ProxyStages& found = by_depth_[depth];
  auto& [proxies, coupling, response, regular] = found;
  if (!proxies) proxies = std::make_shared<Proxies>(op.domain(), depth);
  if (!coupling) coupling = std::make_shared<Coupling>(op, *proxies);
  if (!response) response = std::make_shared<Response>(op, coupling, *contacts_);
  if (!regular) regular = std::make_shared<RegularPart>(op, *proxies, *response);
  return found;
}

std::size_t WarmStart::bytes() const {
  std::size_t total = bytes_in(contacts_, incident_, inclusions_);
  for (const auto& [interfaces, own_flux, checks, coupling, incident, direct, compressed] :
       stages_) {
    total += bytes_in(interfaces, checks, coupling, direct) + bytes_of(*own_flux) +
             (incident ? complex_bytes(*incident) : 0) + (direct ? direct->response().bytes() : 0) +
             (compressed != direct ? bytes_in(compressed) : 0);
  }
  for (const auto& [depth, one] : by_depth_)
    total += bytes_in(one.proxies, one.coupling, one.response, one.regular);
  return total;
}

}  // namespace dtn
