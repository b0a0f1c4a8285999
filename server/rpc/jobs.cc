#include "server/api_error.h"
#include "server/jobs/workers.h"
#include "server/rpc/handlers.h"
#include "server/rpc/paging.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// A caller whose deadline has passed may well ask again, so that does not count as going.
void require_watcher(const Call& call, const std::string& id) {
  constexpr std::chrono::seconds kClockSlack(1);
  try {
    call.require_caller();
  } catch (const ApiError& error) {
    if (error.detail().reason() == v1::REASON_CANCELLED &&
        call.deadline > std::chrono::system_clock::now() + kClockSlack)
      call.workers.abandon(id);
    throw;
  }
}

// `last` is what the caller has been told, if anything.
v1::Job watched_job(const Call& call, const std::string& id, const v1::Job& last) {
  try {
    return call.store.jobs.get(id);
  } catch (const ApiError& error) {
    if (error.detail().reason() != v1::REASON_NOT_FOUND) throw;
    if (last.domain().empty())
      throw ApiError(v1::REASON_NOT_FOUND, "{}; its domain may have been deleted", error.what());
    throw ApiError(v1::REASON_NOT_FOUND,
                   "domain {} was deleted while this call waited for its training",
                   id_in(kDomains, last.domain()));
  }
}

}  // namespace

v1::Job handle(const Call& call, const v1::TrainRequest& request) {
  const auto spec = call.catalog.spec(request.domain(), request.options());
  if (!call.store.provisional.is_left_to_client(spec->id))
    call.store.provisional.make_permanent(spec->id);
  call.workers.submit(*spec, Asker::kTrain);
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
  v1::Job sent;
  for (std::uint64_t seen = 0;; seen = call.workers.ends().wait(seen, kPollInterval)) {
    require_watcher(call, id);
    const v1::Job job = watched_job(call, id, sent);
    if (job.SerializeAsString() != sent.SerializeAsString()) send(sent = job);
    if (job.done()) return;
    call.store.jobs.keep(id);
    call.workers.require_store_to_work();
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
  call.workers.ends().notify();
  return call.store.jobs.get(id);
}

}  // namespace dtn::server
