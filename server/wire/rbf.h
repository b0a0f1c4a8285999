// The options of an RBF network, and their meaning in `core`.
#pragma once

#include "core/learned/rbf/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

RbfOptions read_rbf_options(const v1::RbfOptions& message);
MixedProblem read_problem(const Domain& domain, const v1::RbfOptions& message);

}  // namespace dtn::server
