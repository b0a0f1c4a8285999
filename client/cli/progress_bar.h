// Shows progress on standard error, if that is a terminal.
#pragma once

#include "dtn/v1/eit.pb.h"
#include "dtn/v1/training.pb.h"

namespace dtn::cli {

// Redraws one line, and clears it once the job is done.
void show_progress(const v1::Job& job);
void show_imaging(std::int64_t done, std::int64_t frames, const v1::ReconstructResponse& latest);
void clear_progress();

}  // namespace dtn::cli
