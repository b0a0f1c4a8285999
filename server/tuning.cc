#include "server/tuning.h"

#include <absl/synchronization/mutex.h>
#include <jemalloc/jemalloc.h>

// jemalloc reads this before main. Any thread reuses what another has freed, which spares page
// faults, and memory goes back to the system after two idle seconds, or at once from 64 MiB.
// A freed block may be split for a request of any size: else it lies idle, and peaks double.
// glibc's allocator instead keeps the top of each heap, so the process creeps towards its peak.
const char* malloc_conf =
    "narenas:2,background_thread:true,dirty_decay_ms:2000,oversize_threshold:67108864,"
    "lg_extent_max_active_fit:32";

namespace dtn::server {

void tune_process() {
#ifdef DTN_JEMALLOC
  // jemalloc 5.3.0 makes its first arena before it reads the threshold, and leaves that at 8 MiB.
  std::size_t threshold = 0;
  std::size_t size = sizeof threshold;
  mallctl("opt.oversize_threshold", &threshold, &size, nullptr, 0);
  mallctl("arena.0.oversize_threshold", nullptr, nullptr, &threshold, size);
#endif
  // Debian builds gRPC's mutexes with a deadlock detector, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace dtn::server
