// Threads that take jobs from the store and run them. When they are destroyed, unfinished jobs go
// back in the queue.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "server/jobs/notifier.h"
#include "server/limits.h"
#include "server/store/catalog.h"
#include "server/watch/metrics.h"

namespace dtn::server {

class Workers {
 public:
  struct Options {
    // One core stays free, or queries would wait behind training.
    int count =
        std::clamp(static_cast<int>(std::thread::hardware_concurrency()) - 1, 1, kMaxWorkers);
    // How long the jobs of a server that has died wait before another may take them.
    JobTable::Duration lease{5000};
    // Leaves alone the jobs that were submitted to other servers.
    bool own_jobs_only = false;
  };

  Workers(Store& store, Catalog& catalog, Metrics& metrics, Options options);

  void submit(const OperatorSpec& spec);
  // Rings when a job is submitted or ends on this server.
  Notifier& notifier() { return notifier_; }
  // Whether the store is too full even to note that a job has started or failed.
  bool out_of_room() const { return out_of_room_; }

 private:
  void work(const std::stop_token& stop);
  void take_a_job(const std::stop_token& stop);
  std::optional<Lease> claim();
  // Returns the outcome, in a word.
  std::string run(const Lease& lease, const std::stop_token& stop);

  Store& store_;
  Catalog& catalog_;
  Metrics& metrics_;
  const Options options_;
  Notifier notifier_;
  std::atomic<bool> out_of_room_ = false;
  std::mutex mutex_;
  std::set<std::string> own_jobs_;
  std::vector<std::jthread> threads_;
};

}  // namespace dtn::server
