// The options of an RBF network, and their meaning in `core`.
#pragma once

#include "core/rbf/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

inline bool is_rbf(const v1::TrainingOptions& options) {
  return options.method() == v1::METHOD_RBF;
}

// Throws for settings that are invalid, or that the method has no use for.
void canonicalise_rbf(v1::TrainingOptions& options);

RbfOptions read_rbf_options(const v1::RbfOptions& message);
MixedProblem read_problem(const Domain& domain, const v1::RbfOptions& message);

}  // namespace dtn::server
