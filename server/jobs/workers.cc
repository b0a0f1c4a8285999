#include "server/jobs/workers.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/numerics/parallel.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/jobs/heartbeat.h"

namespace dtn::server {
namespace {

// For jobs that other servers queued or abandoned.
constexpr std::chrono::milliseconds kPollInterval(250);
constexpr int kMaxAttempts = 5;

}  // namespace

Workers::Workers(Store& store, Catalog& catalog, Metrics& metrics, Options options)
    : store_(store), catalog_(catalog), metrics_(metrics), options_(options) {
  for (int i = 0; i < options.count; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Workers::submit(const OperatorSpec& spec) {
  spec.method().validate(spec);
  store_.jobs.enqueue(spec.id, {.domain_id = spec.domain_id, .options = spec.options});
  out_of_room_ = false;
  if (options_.own_jobs_only) {
    const std::scoped_lock lock(mutex_);
    own_jobs_.insert(spec.id);
  }
  notifier_.notify();
}

void Workers::work(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { notifier_.notify(); });
  FailureLog failures("reach the job queue");
  for (std::uint64_t seen = 0; !stop.stop_requested(); seen = notifier_.wait(seen, kPollInterval)) {
    failures.attempt([&] {
      try {
        take_a_job(stop);
      } catch (const ApiError& error) {
        out_of_room_ = error.detail().reason() == v1::REASON_STORE_FULL;
        throw;
      }
    });
  }
}

void Workers::take_a_job(const std::stop_token& stop) {
  const std::optional<Lease> lease = claim();
  out_of_room_ = false;
  if (!lease) return;
  const JobScope scope;
  const Stopwatch stopwatch;
  const std::string outcome = run(*lease, stop);
  metrics_.record_job(outcome, std::chrono::duration<double>(lease->waited).count(),
                      stopwatch.seconds());
  notifier_.notify();
}

std::optional<Lease> Workers::claim() {
  if (!options_.own_jobs_only) return store_.jobs.claim(options_.lease);
  const std::scoped_lock lock(mutex_);
  for (const std::string& id : own_jobs_) {
    if (std::optional<Lease> lease = store_.jobs.claim(options_.lease, id)) return lease;
  }
  return std::nullopt;
}

std::string Workers::run(const Lease& lease, const std::stop_token& stop) {
  spdlog::info("job {} started", lease.job_id);
  try {
    if (lease.attempt > kMaxAttempts) {
      throw ApiError(v1::REASON_INTERNAL,
                     "the server died each of the {} times that it ran this job; it may be short "
                     "of memory",
                     kMaxAttempts);
    }
    Heartbeat heartbeat(store_.jobs, lease, options_.lease);
    const auto spec = catalog_.spec(lease.job_id);
    const TrainingResult result = spec->method().train(*spec, [&](const v1::Progress& now) {
      heartbeat.report(now);
      if (!heartbeat.holds_lease() || stop.stop_requested())
        throw Error(Fault::kCancelled, "training was stopped");
    });
    const auto save = [&] { return store_.jobs.succeed(lease, result.report, result.model); };
    if (!catalog_.adopt(spec, result, save)) return "interrupted";
    spdlog::info("job {} succeeded in {:.3f} s", lease.job_id, result.report.seconds());
    return "succeeded";
  } catch (const std::exception& error) {
    spdlog::info("job {} ended: {}", lease.job_id, error.what());
    const auto* known = dynamic_cast<const ApiError*>(&error);
    const bool store_away = known != nullptr && known->detail().reason() == v1::REASON_UNAVAILABLE;
    if (stop.stop_requested() || store_away) {
      store_.jobs.release(lease);
      return "interrupted";
    }
    return store_.jobs.fail(lease, to_status(error)) ? "failed" : "interrupted";
  }
}

}  // namespace dtn::server
