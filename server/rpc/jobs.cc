#include "server/api_error.h"
#include "server/jobs/workers.h"
#include "server/rpc/handlers.h"
#include "server/rpc/paging.h"
#include "server/wire/names.h"

namespace dtn::server {

v1::Job handle(const Call& call, const v1::TrainRequest& request) {
  const auto spec = call.catalog.spec(request.domain(), request.options());
  if (!call.store.provisional.is_left_to_client(spec->id))
    call.store.provisional.make_permanent(spec->id);
  call.workers.submit(*spec);
  return call.store.jobs.get(spec->id);
}

v1::Job handle(const Call& call, const v1::GetJobRequest& request) {
  return call.store.jobs.get(id_in(kJobs, request.name()));
}

// The job may be running on another server, so only the store knows of it.
void handle(const Call& call, const v1::WatchJobRequest& request,
            const std::function<void(const v1::Job&)>& send) {
  constexpr std::chrono::milliseconds kPollInterval(100);
  const std::string id = id_in(kJobs, request.name());
  std::string sent;
  for (std::uint64_t seen = 0;; seen = call.workers.notifier().wait(seen, kPollInterval)) {
    call.checkpoint();
    const v1::Job job = call.store.jobs.get(id);
    if (std::string now = job.SerializeAsString(); now != sent) {
      send(job);
      sent = std::move(now);
    }
    if (job.done()) return;
    if (call.workers.out_of_room()) {
      throw ApiError(v1::REASON_STORE_FULL,
                     "the store's disk is full; the job will run once there is room");
    }
  }
}

v1::ListJobsResponse handle(const Call& call, const v1::ListJobsRequest& request) {
  v1::ListJobsResponse response;
  response.set_next_page_token(
      fill_page(request, call.store, call.store.jobs, response.mutable_jobs()));
  return response;
}

v1::Job handle(const Call& call, const v1::CancelJobRequest& request) {
  const std::string id = id_in(kJobs, request.name());
  call.store.jobs.cancel(id);
  call.workers.notifier().notify();
  return call.store.jobs.get(id);
}

}  // namespace dtn::server
