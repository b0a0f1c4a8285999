// The options of the network methods, and their meaning in `core`.
#pragma once

#include <span>

#include "core/learned/network/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

// These take canonical options.
NetworkOptions read_network_options(const v1::TrainingOptions& options);
// Throws if the outputs are not where they should be.
NetworkTask read_network_task(const Domain& domain, std::span<const Place> nodes,
                              const v1::NetworkOptions& options);

}  // namespace dtn::server
