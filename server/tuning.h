// Settings of the whole process that suit a server of matrices.
#pragma once

#include <absl/synchronization/mutex.h>
#include <malloc.h>

#include "core/machine.h"
#include "server/ticker.h"

namespace dtn::server {

// Freed matrices are reused, which spares page faults. But glibc would keep them for good, in a
// heap for almost every thread, so the heaps are few, and while the result lives they now and then
// give back what they do not use.
inline Ticker tune_process() {
  // Debian builds gRPC's mutexes with a deadlock detector, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_ARENA_MAX, machine().cores);
  return {std::chrono::seconds(2), "return memory", [] { malloc_trim(0); }};
}

}  // namespace dtn::server
