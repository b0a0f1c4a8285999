// The options of the network methods, and their meaning in `core`.
#pragma once

#include <span>

#include "core/network/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

inline bool is_network(const v1::TrainingOptions& options) {
  return options.method() == v1::METHOD_LEAST_SQUARES || options.method() == v1::METHOD_ADAM;
}

// Fills in defaults. Throws for an option that the method has no use for.
void canonicalise_network(v1::TrainingOptions& options, int node_count);

// These take canonical options.
NetworkOptions read_network_options(const v1::TrainingOptions& options);
// Throws if the outputs are not where they should be.
NetworkTask read_network_task(const Domain& domain, std::span<const Place> nodes,
                              const v1::NetworkOptions& options);

}  // namespace dtn::server
