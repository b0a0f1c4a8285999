// The work of one job.
#pragma once

#include <functional>
#include <string>

#include "server/store/catalog.h"

namespace dtn::server {

struct TrainingResult {
  v1::TrainingReport report;
  std::string model;
};

// Throws for what can be seen to be wrong before a job is queued.
void validate(const Recipe& recipe);

// `progress` returns false to stop the training, which then throws.
TrainingResult run_training(const Recipe& recipe,
                            const std::function<bool(const v1::Progress&)>& progress);

}  // namespace dtn::server
