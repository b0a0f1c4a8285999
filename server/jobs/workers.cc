#include "server/jobs/workers.h"

#include <spdlog/spdlog.h>

#include <future>
#include <list>

#include "core/checkpoint.h"
#include "core/numerics/parallel.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/jobs/heartbeat.h"

namespace dtn::server {
namespace {

// For jobs that other servers queued or left.
constexpr std::chrono::milliseconds kPollInterval(250);
// Enough for most domains of the plane.
constexpr std::chrono::milliseconds kFirstLane(64);
// In each lane. Few, since no other server can take a job that waits here.
constexpr int kMostPaused = 4;
// For how long a client repeats a call that was cut off.
constexpr std::chrono::seconds kAbandonedGrace(3);
constexpr int kMaxAttempts = 5;
// After these, a job may be what kills its servers. Only one such runs at a time, so that it takes
// no others down with it for good.
constexpr int kUnsuspectedAttempts = 2;

constexpr std::array kOutcomeNames{"succeeded", "failed", "interrupted"};

bool is_unavailability(const std::exception& error) {
  const auto* known = dynamic_cast<const ApiError*>(&error);
  return known != nullptr && known->detail().reason() == v1::REASON_UNAVAILABLE;
}

}  // namespace

struct Workers::Running {
  Running(Workers& workers, Lease claimed, int lane, std::stop_token stopping)
      : lease(std::move(claimed)),
        stop(std::move(stopping)),
        heartbeat(workers.store_.jobs, lease, workers.options_.lease),
        turn(workers.scheduler_, {.lane = lane, .require_wanted = [this] {
                                    if (!heartbeat.holds_lease() || stop.stop_requested())
                                      throw ApiError(v1::REASON_CANCELLED, "training was stopped");
                                  }}) {}

  Lease lease;
  std::stop_token stop;
  Heartbeat heartbeat;
  Scheduler::Turn turn;
};

Workers::Workers(Store& store, Catalog& catalog, Metrics& metrics, Options options,
                 std::size_t most_resident_bytes)
    : store_(store),
      catalog_(catalog),
      metrics_(metrics),
      options_(options),
      scheduler_({.width = options.count,
                  .first_lane = kFirstLane,
                  .most_resident_bytes = most_resident_bytes,
                  .most_paused = std::max(kMostPaused, options.count),
                  .on_room = [this] { chances_.notify(); }}),
      dispatcher_([this](const std::stop_token& stop) { dispatch(stop); }) {}

void Workers::submit(const OperatorSpec& spec, Asker asker) {
  spec.method().validate(spec);
  store_.jobs.enqueue(spec.id, {.domain_id = spec.domain_id, .options = spec.options}, asker);
  set_own(spec.id, true);
  const std::scoped_lock lock(mutex_);
  store_failure_ = nullptr;
  chances_.notify();
}

void Workers::abandon(const std::string& id) { store_.jobs.abandon(id, kAbandonedGrace); }

void Workers::require_store_to_work() const {
  const std::scoped_lock lock(mutex_);
  if (store_failure_) std::rethrow_exception(store_failure_);
}

void Workers::dispatch(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { chances_.notify(); });
  std::list<std::future<void>> jobs;  // Each waits for its thread when it is destroyed.
  const auto start_jobs = [&] {
    store_.jobs.cancel_abandoned();
    for (const int lane : options_.count > 0 ? store_.jobs.waiting_lanes() : std::vector<int>()) {
      for (std::optional<Lease> lease; scheduler_.welcomes(lane) && (lease = claim(lane));) {
        jobs.push_back(std::async(
            std::launch::async, [this](std::unique_ptr<Running> job) { finish(*job); },
            std::make_unique<Running>(*this, *lease, lane, stop)));
      }
    }
    const std::scoped_lock lock(mutex_);
    store_failure_ = nullptr;
  };
  FailureLog failures("reach the job queue");
  for (std::uint64_t seen = 0; !stop.stop_requested(); seen = chances_.wait(seen, kPollInterval)) {
    std::erase_if(jobs, [](const std::future<void>& job) {
      return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    failures.attempt([&] { noting_failure(start_jobs); });
  }
  jobs.clear();
  failures.attempt([this] {
    for (const std::string& id : own_jobs()) abandon(id);
  });
}

std::optional<Lease> Workers::claim(int lane) {
  bool& oldest = oldest_next_.at(lane);
  Choice choice{.lane = lane, .newest = !oldest};
  if (runs_a_suspect_) choice.last_attempt = kUnsuspectedAttempts;
  for (const std::string& id : options_.own_jobs_only ? own_jobs() : std::set{std::string()}) {
    choice.id = id;
    if (std::optional<Lease> lease = store_.jobs.claim(options_.lease, choice)) {
      oldest = !oldest;
      if (lease->attempt > kUnsuspectedAttempts) runs_a_suspect_ = true;
      set_own(id, false);
      return lease;
    }
  }
  return std::nullopt;
}

std::set<std::string> Workers::own_jobs() const {
  const std::scoped_lock lock(mutex_);
  return own_jobs_;
}

void Workers::set_own(const std::string& id, bool waits) {
  const std::scoped_lock lock(mutex_);
  if (waits && options_.own_jobs_only) own_jobs_.insert(id);
  if (!waits) own_jobs_.erase(id);
}

void Workers::finish(Running& job) {
  const JobScope scope;
  const Stopwatch stopwatch;
  Outcome outcome = Outcome::kInterrupted;
  FailureLog("note the end of job " + job.lease.job_id).attempt([&] {
    noting_failure([&] {
      outcome = run(job);
      const double paused = job.turn.seconds_waited();
      metrics_.record_job(kOutcomeNames.at(static_cast<std::size_t>(outcome)),
                          std::chrono::duration<double>(job.lease.waited).count() + paused,
                          stopwatch.seconds() - paused);
    });
  });
  if (outcome == Outcome::kInterrupted) set_own(job.lease.job_id, true);
  if (job.lease.attempt > kUnsuspectedAttempts) runs_a_suspect_ = false;
  chances_.notify();
  ends_.notify();
}

Workers::Outcome Workers::run(Running& job) {
  const Lease& lease = job.lease;
  spdlog::info("job {} started", lease.job_id);
  try {
    if (lease.attempt > kMaxAttempts) {
      throw ApiError(v1::REASON_INTERNAL,
                     "the server died each of the {} times that it ran this job; it may be short "
                     "of memory",
                     kMaxAttempts);
    }
    const Supervision supervision(job.turn.supervisor());
    checkpoint();
    const auto spec = catalog_.spec(lease.job_id);
    const TrainingResult result = spec->method().train(*spec, [&](const v1::Progress& now) {
      job.heartbeat.report(now);
      checkpoint();
    });
    const auto save = [&] { return store_.jobs.succeed(lease, result.report, result.model); };
    if (!catalog_.adopt(spec, result, save)) return Outcome::kInterrupted;
    spdlog::info("job {} succeeded in {:.3f} s", lease.job_id, result.report.seconds());
    return Outcome::kSucceeded;
  } catch (const Deferred& deferred) {
    spdlog::info("job {} gives way to smaller ones", lease.job_id);
    store_.jobs.release(lease, deferred.lane);
    return Outcome::kInterrupted;
  } catch (const std::exception& error) {
    spdlog::info("job {} ended: {}", lease.job_id, error.what());
    if (job.stop.stop_requested() || is_unavailability(error)) {
      store_.jobs.release(lease, job.turn.first_lane());
      return Outcome::kInterrupted;
    }
    return store_.jobs.fail(lease, to_status(error)) ? Outcome::kFailed : Outcome::kInterrupted;
  }
}

// A store that is only away needs no note: those who wait find that out for themselves.
void Workers::noting_failure(const std::function<void()>& use_of_store) {
  try {
    use_of_store();
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    if (!is_unavailability(error)) store_failure_ = std::current_exception();
    throw;
  }
}

}  // namespace dtn::server
