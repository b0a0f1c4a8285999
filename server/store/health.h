// Whether the store can be read and written, as a thread of its own last found. A full disk counts
// as healthy, since queries go on and only a deletion can help. Safe to share between threads.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "server/store/database.h"
#include "server/ticker.h"

namespace dtn::server {

class Health {
 public:
  explicit Health(Database& database);

  // Empty if all is well. It never waits for the store.
  std::string complaint() const;

 private:
  using Clock = std::chrono::steady_clock;

  void probe();
  void record(std::string complaint);

  Database& database_;
  mutable std::mutex mutex_;
  std::string complaint_;
  Clock::time_point last_answer_ = Clock::now();
  Ticker probing_;
};

}  // namespace dtn::server
