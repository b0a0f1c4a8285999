// Shows a job's progress on standard error, if that is a terminal.
#pragma once

#include "dtn/v1/training.pb.h"

namespace dtn::cli {

// Redraws one line, and clears it once the job is done.
void show_progress(const v1::Job& job);

}  // namespace dtn::cli
