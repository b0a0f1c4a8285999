// What training says of itself, as messages.
#pragma once

#include "core/laplace/training.h"
#include "core/learned/network/training.h"
#include "core/learned/rbf/training.h"
#include "dtn/v1/training.pb.h"

namespace dtn::server {

v1::Progress write_progress(const TrainingProgress& progress);
v1::Progress write_progress(double done, const std::vector<Loss>& curve);
v1::Progress write_progress(const std::vector<double>& losses, int iterations);

v1::TrainingReport write_report(const TrainingReport& report, Index sources);
// All but why it stopped.
v1::TrainingReport write_report(const TrainedRbf& trained, const Domain& domain, double seconds);
v1::NetworkReport write_report(const TrainedNetwork& trained, double seconds);

}  // namespace dtn::server
