#include "server/jobs/heartbeat.h"

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kInterval(200);

}  // namespace

Heartbeat::Heartbeat(JobTable& jobs, const Lease& lease, JobTable::Duration duration)
    : ticker_(kInterval, "renew the lease on job " + lease.job_id, [this, &jobs, lease, duration] {
        if (holds_lease_) beat(jobs, lease, duration);
      }) {}

void Heartbeat::report(const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = progress;
}

// A job that waits for its turn has no news, and then writes only as often as its lease needs.
void Heartbeat::beat(JobTable& jobs, const Lease& lease, JobTable::Duration duration) {
  std::unique_lock lock(mutex_);
  const v1::Progress progress = progress_;
  lock.unlock();
  const Clock::time_point now = Clock::now();
  if (progress.SerializeAsString() == stored_ && now - renewed_ < duration / 5) {
    holds_lease_ = jobs.is_held(lease);
    return;
  }
  holds_lease_ = jobs.renew(lease, duration, progress);
  stored_ = progress.SerializeAsString();
  renewed_ = now;
}

}  // namespace dtn::server
