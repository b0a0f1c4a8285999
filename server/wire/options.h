// Training options: their one canonical form, the id that it gives, and their meaning in `core`.
#pragma once

#include <string>
#include <vector>

#include "core/laplace/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

// Fills in defaults, so that options with one meaning are one message. Throws if they are invalid.
v1::TrainingOptions canonical_options(v1::TrainingOptions options);

// These take canonical options.
std::string operator_id(const std::string& domain_id, const v1::TrainingOptions& options);
std::vector<Place> read_nodes(const Domain& domain, const v1::TrainingOptions& options);
TrainOptions read_train_options(const v1::TrainingOptions& options);
double aimed_tolerance(const v1::TrainingOptions& options);
double lifting_tolerance(const v1::TrainingOptions& options);

}  // namespace dtn::server
