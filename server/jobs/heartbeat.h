// While it lives, renews a job's lease and stores its progress, from a thread of its own.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/store/job_table.h"

namespace dtn::server {

class Heartbeat {
 public:
  Heartbeat(JobTable& jobs, Lease lease, JobTable::Duration duration);

  void report(const v1::Progress& progress);
  // False once the job has been cancelled, deleted, or taken over.
  bool holds_lease() const { return holds_lease_; }

 private:
  void beat(const std::stop_token& stop);

  JobTable& jobs_;
  const Lease lease_;
  const JobTable::Duration duration_;
  std::mutex mutex_;
  std::condition_variable_any pause_;
  v1::Progress progress_;
  std::atomic<bool> holds_lease_ = true;
  std::jthread thread_;
};

}  // namespace dtn::server
