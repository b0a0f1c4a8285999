// Wakes threads that poll the store, so that changes made by this server reach them at once.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace dtn::server {

class Bell {
 public:
  void ring() {
    const std::scoped_lock lock(mutex_);
    ++rings_;
    rung_.notify_all();
  }

  // Returns when the bell has rung more than `heard` times, or at the timeout. Pass the result to
  // the next call, and no ring in between is missed.
  std::uint64_t wait(std::uint64_t heard, std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, timeout, [&] { return rings_ > heard; });
    return rings_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  std::uint64_t rings_ = 0;
};

}  // namespace dtn::server
