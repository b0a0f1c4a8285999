// Says what becomes of a job, if Ctrl-C comes while the command waits for one.
#pragma once

namespace dtn::cli {

void set_waiting_for_job(bool waiting);

}  // namespace dtn::cli
