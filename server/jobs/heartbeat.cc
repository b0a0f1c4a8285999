#include "server/jobs/heartbeat.h"

#include <spdlog/spdlog.h>

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kInterval(200);

}  // namespace

Heartbeat::Heartbeat(JobTable& jobs, Lease lease, JobTable::Duration duration)
    : jobs_(jobs),
      lease_(std::move(lease)),
      duration_(duration),
      thread_([this](const std::stop_token& stop) { beat(stop); }) {}

void Heartbeat::report(const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = progress;
}

void Heartbeat::beat(const std::stop_token& stop) {
  while (holds_lease_) {
    std::unique_lock lock(mutex_);
    if (pause_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) return;
    const v1::Progress progress = progress_;
    lock.unlock();
    try {
      holds_lease_ = jobs_.renew(lease_, duration_, progress);
    } catch (const std::exception& error) {
      spdlog::warn("cannot renew the lease on job {}: {}", lease_.job_id, error.what());
    }
  }
}

}  // namespace dtn::server
