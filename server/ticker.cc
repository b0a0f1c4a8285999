#include "server/ticker.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <mutex>

namespace dtn::server {

void FailureLog::attempt(const std::function<void()>& task) {
  try {
    task();
    last_.clear();
  } catch (const std::exception& error) {
    if (last_ != error.what()) spdlog::warn("cannot {}: {}", purpose_, error.what());
    last_ = error.what();
  }
}

Ticker::Ticker(std::chrono::milliseconds interval, std::string purpose, std::function<void()> task)
    : thread_([interval, failures = FailureLog(std::move(purpose)),
               task = std::move(task)](const std::stop_token& stop) mutable {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any pause;
        while (!pause.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
          failures.attempt(task);
        }
      }) {}

}  // namespace dtn::server
