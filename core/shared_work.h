// For work that one thread does while others wait for its result.
#pragma once

#include <chrono>
#include <mutex>

#include "core/checkpoint.h"

namespace dtn {

// For short work, such as a static's initialiser. It must not pause, since those who wait for it
// cannot, and would keep it from its next turn.
template <typename Make>
auto uninterrupted(const Make& make) {
  const Supervision none(nullptr);
  return make();
}

// For long work, which may pass checkpoints: whoever waits for this lock leaves the cores to
// others, and can be stopped.
[[nodiscard]] inline std::unique_lock<std::timed_mutex> lock_patiently(std::timed_mutex& mutex) {
  constexpr std::chrono::milliseconds kPatience(100);
  std::unique_lock lock(mutex, std::try_to_lock);
  while (!lock) {
    checkpoint(Activity::kWaitingForAnother);
    if (lock.try_lock_for(kPatience)) break;
  }
  return lock;
}

}  // namespace dtn
