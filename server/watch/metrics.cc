#include "server/watch/metrics.h"

#include <absl/status/status.h>
#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <optional>

#include "server/api_error.h"
#include "server/cache.h"
#include "server/net/address.h"
#include "server/store/retention.h"
#include "server/store/store.h"
#include "server/ticker.h"
#include "server/watch/web_page.h"

namespace dtn::server {
namespace {

using prometheus::BuildCounter;
using prometheus::BuildHistogram;
using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;
using prometheus::MetricFamily;
using prometheus::MetricType;

Histogram::BucketBoundaries seconds() {
  return {3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300};
}

// What is read off the cache and the store at each visit.
class Readings {
 public:
  Readings(const Cache& cache, const JobTable& jobs, const Retention& retention)
      : cache_(cache), jobs_(jobs), retention_(retention) {}

  std::vector<MetricFamily> added_to(std::vector<MetricFamily> all) const {
    const auto add = [&](const char* name, const char* help, auto count) {
      const auto value = static_cast<double>(count);
      const bool counter = std::string_view(name).ends_with("_total");
      all.push_back({.name = name,
                     .help = help,
                     .type = counter ? MetricType::Counter : MetricType::Gauge,
                     .metric = {{.counter = {value}, .gauge = {value}}}});
    };
    const Cache::Usage usage = cache_.usage();
    add("dtn_cache_bytes", "What the cache holds", usage.bytes);
    add("dtn_cache_budget_bytes", "What the cache may hold", usage.budget);
    add("dtn_cache_hits_total", "Lookups that found their value", usage.hits);
    add("dtn_cache_misses_total", "Lookups that had to make it", usage.misses);
    add("dtn_cache_evictions_total", "Values dropped for room", usage.evictions);
    add("dtn_provisional_budget_bytes", "What provisional operators may take", retention_.budget());
    add("dtn_provisional_evictions_total", "Those that this server evicted",
        retention_.evictions());
    FailureLog("measure the store").attempt([&] {
      add("dtn_provisional_bytes", "What they take, in the whole store", retention_.bytes());
      add("dtn_jobs_queued", "Jobs that wait, in the whole store", jobs_.count("queued"));
      add("dtn_jobs_running", "Jobs that run, on all servers", jobs_.count("running"));
    });
    return all;
  }

 private:
  const Cache& cache_;
  const JobTable& jobs_;
  const Retention& retention_;
};

}  // namespace

struct Metrics::Parts {
  Family<Counter>& counter(const char* name, const char* help) const {
    return BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Family<Histogram>& histogram(const char* name, const char* help) const {
    return BuildHistogram().Name(name).Help(help).Register(*registry);
  }
  std::string text() const {
    return prometheus::TextSerializer().Serialize(readings.added_to(registry->Collect()));
  }

  Readings readings;
  std::unique_ptr<prometheus::Registry> registry = std::make_unique<prometheus::Registry>();
  Family<Counter>& calls = counter("dtn_calls_total", "Calls that have ended");
  Family<Histogram>& call_work = histogram("dtn_call_seconds", "The work on a call");
  Histogram& call_wait =
      histogram("dtn_call_wait_seconds", "The wait for a turn").Add({}, seconds());
  Family<Histogram>& job_work = histogram("dtn_job_seconds", "The work on a job");
  Histogram& job_wait =
      histogram("dtn_job_wait_seconds", "The wait in the queue").Add({}, seconds());
  std::optional<WebSite> site;
};

Metrics::Metrics(const Options& options, const Cache& cache, const Store& store,
                 const Retention& retention)
    : parts_(std::make_unique<Parts>(Readings(cache, store.jobs, retention))) {
  if (options.listen.empty()) return;
  if (std::ranges::count(options.listen, ':') != 1 || options.listen.starts_with("unix:"))
    throw std::runtime_error("--metrics takes HOST:PORT, with an IPv4 host");
  if (!is_local(options.listen) && options.token_file.empty()) {
    throw std::runtime_error(fmt::format(
        "other machines could read the metrics at {}; require a token with --metrics-token-file",
        in_quotes(options.listen)));
  }
  require_free(options.listen);
  WebPage counts{.path = "/metrics",
                 .type = "text/plain; version=0.0.4; charset=utf-8",
                 .make = [&parts = *parts_] { return WebPage::Content{parts.text()}; }};
  if (!options.token_file.empty()) counts.token.emplace(options.token_file);
  // It needs no token, so it does not give the cause.
  const WebPage health{.path = "/health", .type = "text/plain", .make = [&store] {
                         const bool well = store.health.complaint().empty();
                         return WebPage::Content{well ? "serving\n" : "not serving\n", well};
                       }};
  const WebSite& site = parts_->site.emplace(options.listen, std::vector{counts, health});
  address_ = fmt::format("{}:{}", options.listen.substr(0, options.listen.rfind(':')), site.port());
}

Metrics::~Metrics() = default;

Metrics::Meter Metrics::meter(const std::string& method) {
  const auto calls = [this, method](int code) -> Counter& {
    const std::string name = absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
    return parts_->calls.Add({{"method", method}, {"code", name}});
  };
  // Looking up labels is slow beside a query, so for the usual case it is done now.
  return [calls, &successes = calls(0), &wait = parts_->call_wait,
          &work = parts_->call_work.Add({{"method", method}}, seconds())](int code, double waited,
                                                                          double worked) {
    (code == 0 ? successes : calls(code)).Increment();
    wait.Observe(waited);
    work.Observe(worked);
  };
}

void Metrics::record_job(const std::string& outcome, double waited, double worked) {
  parts_->job_wait.Observe(waited);
  parts_->job_work.Add({{"outcome", outcome}}, seconds()).Observe(worked);
}

}  // namespace dtn::server
