#include "server/wire/options.h"

#include <set>

#include "core/geometry/nodes.h"
#include "core/poisson/solve.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"
#include "server/wire/network.h"
#include "server/wire/rbf.h"
#include "server/wire/setup.h"

namespace dtn::server {
namespace {

// Raise this when a change makes operators worth retraining. Older ones stay usable by name.
constexpr int kMethodVersion = 1;
constexpr int kDefaultNodes = 256;
constexpr int kFewestNodes = 3;

// Returns their count.
int canonicalise_nodes(v1::TrainingOptions& options) {
  if (options.has_node_points()) {
    *options.mutable_node_points() =
        write_points(read_points(options.node_points(), "nodes", kMaxNodes));
  } else if (!options.has_node_count()) {
    options.set_node_count(kDefaultNodes);
  }
  const int count = options.has_node_points() ? options.node_points().rows() : options.node_count();
  require_within(count, kMaxNodes, "nodes");
  if (count < kFewestNodes) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "the count of nodes is {}; it must be at least {}",
                   count, kFewestNodes);
  }
  return count;
}

}  // namespace

v1::TrainingOptions canonical_options(v1::TrainingOptions options) {
  options.DiscardUnknownFields();
  canonicalise_network(options, canonicalise_nodes(options));
  canonicalise_rbf(options);
  canonicalise_electrodes(options);
  for (auto* texts : {options.mutable_resolve(), options.mutable_resolve_sources()}) {
    const std::set<std::string> distinct(texts->begin(), texts->end());
    texts->Assign(distinct.begin(), distinct.end());
    TrainOptions{.resolve = {distinct.begin(), distinct.end()}}.validate();
  }
  read_train_options(options).validate();
  return options;
}

// Should the serialisation ever differ between builds, the cost is only a second training.
std::string operator_id(const std::string& domain_id, const v1::TrainingOptions& options) {
  return content_hash(
      fmt::format("{} {} {}", kMethodVersion, domain_id, options.SerializeAsString()));
}

std::vector<Place> read_nodes(const Domain& domain, const v1::TrainingOptions& options) {
  if (options.has_node_count()) return even_nodes(domain, options.node_count());
  return given_nodes(domain, read_points(options.node_points(), "nodes", kMaxNodes), "node");
}

TrainOptions read_train_options(const v1::TrainingOptions& options) {
  return {.tolerance = options.has_tolerance() ? std::optional(options.tolerance()) : std::nullopt,
          .resolve = {options.resolve().begin(), options.resolve().end()}};
}

double aimed_tolerance(const v1::TrainingOptions& options) {
  return options.has_tolerance() ? options.tolerance() : kDefaultTolerance;
}

double lifting_tolerance(const v1::TrainingOptions& options) {
  return kLiftingShare * aimed_tolerance(options);
}

}  // namespace dtn::server
