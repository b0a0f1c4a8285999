#pragma once

#include <chrono>
#include <mutex>

#include "core/checkpoint.h"

namespace dtn {

// For a mutex that is held through long work: whoever waits for it leaves the cores to others, and
// can be stopped.
[[nodiscard]] inline std::unique_lock<std::timed_mutex> lock_patiently(std::timed_mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  for (std::chrono::milliseconds wait(1); !lock.try_lock_for(wait);
       wait = std::chrono::milliseconds(100))
    checkpoint(Activity::kWaitingForAnother);
  return lock;
}

}  // namespace dtn
