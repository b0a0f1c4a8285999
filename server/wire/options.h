// Training options: the id that they give, and their meaning in `core`.
#pragma once

#include <string>
#include <vector>

#include "core/eit/boundary/resolution.h"
#include "core/laplace/training.h"
#include "dtn/v1/options.pb.h"

namespace dtn::server {

// These take canonical options.
std::string operator_id(const std::string& domain_id, const v1::TrainingOptions& options);
std::vector<Place> read_nodes(const Domain& domain, const v1::TrainingOptions& options);
TrainOptions read_train_options(const v1::TrainingOptions& options);
double aimed_tolerance(const v1::TrainingOptions& options);
double lifting_tolerance(const v1::TrainingOptions& options);

// The part of the options in which operators for one geometry differ, and the options with another.
Resolution read_resolution(const v1::TrainingOptions& options);
v1::TrainingOptions with_resolution(v1::TrainingOptions options, const Resolution& resolution);

}  // namespace dtn::server
