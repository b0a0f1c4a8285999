// Takes jobs from the store, and runs each on a thread of its own, in turn with the others. When it
// is destroyed, unfinished jobs go back in the queue.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "core/machine.h"
#include "server/jobs/notifier.h"
#include "server/limits.h"
#include "server/scheduler.h"
#include "server/store/catalog.h"
#include "server/watch/metrics.h"

namespace dtn::server {

class Workers {
 public:
  struct Options {
    // The scheduler's width. One core stays free, or queries would wait behind training.
    int count = std::clamp(machine().cores - 1, 1, kMaxWorkers);
    // How long the jobs of a server that has died wait before another may take them.
    JobTable::Duration lease{5000};
    // Leaves alone the jobs that were submitted to other servers, and abandons its own at its end.
    bool own_jobs_only = false;
  };

  // Jobs that must wait go back in the queue if the process holds more than `most_resident_bytes`.
  Workers(Store& store, Catalog& catalog, Metrics& metrics, Options options,
          std::size_t most_resident_bytes = std::numeric_limits<std::size_t>::max());

  void submit(const OperatorSpec& spec, Asker asker);
  // A caller that waited for the job has gone. Others have a few seconds in which to keep it.
  void abandon(const std::string& id);
  // Rings when a job ends on this server.
  Notifier& ends() { return ends_; }
  // Throws if the store cannot even note that a job has started or failed.
  void require_store_to_work() const;

 private:
  struct Running;
  enum class Outcome : std::uint8_t { kSucceeded, kFailed, kInterrupted };

  void dispatch(const std::stop_token& stop);
  std::optional<Lease> claim(int lane);
  std::set<std::string> own_jobs() const;
  void set_own(const std::string& id, bool waits);
  void finish(Running& job);
  Outcome run(Running& job);
  void noting_failure(const std::function<void()>& use_of_store);

  Store& store_;
  Catalog& catalog_;
  Metrics& metrics_;
  const Options options_;
  Notifier ends_;
  Notifier chances_;  // To start a job.
  Scheduler scheduler_;
  std::array<bool, Scheduler::kLanes> oldest_next_{};  // Like the scheduler's own lines.
  mutable std::mutex mutex_;
  std::exception_ptr store_failure_;
  std::set<std::string> own_jobs_;  // That wait.
  std::atomic<bool> runs_a_suspect_ = false;
  std::jthread dispatcher_;
};

}  // namespace dtn::server
