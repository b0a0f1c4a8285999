// The boundary conditions that --dirichlet, --neumann and --robin put on single edges.
#pragma once

#include "client/cli/arguments.h"
#include "dtn/v1/query.pb.h"

namespace dtn::cli {

void add_conditions(const Arguments& arguments, v1::BoundaryData& data);

}  // namespace dtn::cli
