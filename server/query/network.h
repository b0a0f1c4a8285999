// What is special about queries to a network: its outputs are fixed when it is trained.
#pragma once

#include <string_view>

#include "server/query/selection.h"
#include "server/query/sites.h"

namespace dtn::server {

// If the selection is a network, moves on to the one whose outputs are these.
void aim_network(Selection& selection, const Sites& sites, Quantity quantity);

// Throws if the selection is a network, which cannot give `what`.
void require_adaptive(const Selection& selection, std::string_view what);

}  // namespace dtn::server
