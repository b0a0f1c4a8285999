#include "server/jobs/heartbeat.h"

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kInterval(200);

}  // namespace

Heartbeat::Heartbeat(JobTable& jobs, const Lease& lease, JobTable::Duration duration)
    : ticker_(kInterval, "renew the lease on job " + lease.job_id, [this, &jobs, lease, duration] {
        if (holds_lease_) holds_lease_ = jobs.renew(lease, duration, progress());
      }) {}

void Heartbeat::report(const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = progress;
}

v1::Progress Heartbeat::progress() {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

}  // namespace dtn::server
