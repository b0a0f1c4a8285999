// While it lives, renews a job's lease and stores its progress, from a thread of its own.
#pragma once

#include <atomic>
#include <mutex>

#include "server/store/job_table.h"
#include "server/ticker.h"

namespace dtn::server {

class Heartbeat {
 public:
  Heartbeat(JobTable& jobs, const Lease& lease, JobTable::Duration duration);

  void report(const v1::Progress& progress);
  // False once the job has been cancelled, deleted, or taken over.
  bool holds_lease() const { return holds_lease_; }

 private:
  using Clock = std::chrono::steady_clock;

  void beat(JobTable& jobs, const Lease& lease, JobTable::Duration duration);

  std::mutex mutex_;
  v1::Progress progress_;
  // As last written. Only the ticker uses these two.
  std::string stored_;
  Clock::time_point renewed_ = Clock::now();
  std::atomic<bool> holds_lease_ = true;
  Ticker ticker_;
};

}  // namespace dtn::server
