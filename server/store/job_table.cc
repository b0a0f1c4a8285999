#include "server/store/job_table.h"

#include <absl/strings/ascii.h>

#include <random>

#include "server/api_error.h"
#include "server/limits.h"
#include "server/store/aliases.h"
#include "server/store/operator_table.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// A job whose lease has run out is as good as queued, even if nobody can write that down.
constexpr const char* kSelectJobs =
    "SELECT id, domain, CASE WHEN state = 'running' AND lease_end < now_ms() THEN 'queued' "
    "ELSE state END, created, updated, progress, error FROM jobs ";
constexpr const char* kUnfinished = "state IN ('queued', 'running')";
constexpr const char* kUnleased = "(state = 'queued' OR lease_end < now_ms())";
constexpr const char* kCountJobs = "SELECT count(*) FROM jobs WHERE state = $1";

// An update that takes effect only while the lease $2 on job $1 holds.
std::string leased_update(std::string_view assignments) {
  return fmt::format(
      "UPDATE jobs SET updated = now_ms(), {} "
      "WHERE id = $1 AND lease_token = $2 AND state = 'running' RETURNING id",
      assignments);
}

// With the error as $1.
std::string cancellation(std::string_view condition) {
  return fmt::format(
      "UPDATE jobs SET state = 'cancelled', updated = now_ms(), error = $1 WHERE {} AND {}",
      kUnfinished, condition);
}

std::string cancelled(std::string_view why) {
  return sealed(to_status(ApiError(v1::REASON_CANCELLED, "{}", why)));
}

v1::Job job_in(const Row& row) {
  v1::Job job;
  job.set_name(name_in(kJobs, row[0]));
  job.set_domain(name_in(kDomains, row[1]));
  v1::Job::State state = v1::Job::STATE_UNSPECIFIED;
  v1::Job::State_Parse("STATE_" + absl::AsciiStrToUpper(row[2]), &state);
  job.set_state(state);
  job.set_done(state != v1::Job::STATE_QUEUED && state != v1::Job::STATE_RUNNING);
  *job.mutable_create_time() = time_in(row[3]);
  *job.mutable_update_time() = time_in(row[4]);
  *job.mutable_progress() = any_message_in<v1::Progress>(row[5]);
  if (state == v1::Job::STATE_SUCCEEDED) {
    job.set_operator_name(name_in(kOperators, row[0]));
  } else if (job.done()) {
    *job.mutable_error() = any_message_in<v1::Status>(row[6]);
  }
  return job;
}

// Random rather than counted, so that it stays unique when a job is deleted and made again.
std::int64_t new_token() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1)(device);
}

}  // namespace

void JobTable::enqueue(const std::string& id, const Order& order, Asker asker) {
  const std::int64_t on_demand = asker == Asker::kQuery ? 1 : 0;
  database_.transact([&](Connection& connection) {
    if (connection.run("SELECT id FROM domains WHERE id = $1", {order.domain_id}).empty()) {
      throw_unknown("domain", order.domain_id);
    }
    const std::string options = sealed(order.options);
    mend(connection, "jobs", "options", id, options);
    const Rows queued = connection.run(
        "INSERT INTO jobs (id, domain, state, created, updated, options, on_demand) "
        "VALUES ($1, $2, 'queued', now_ms(), now_ms(), $3, $4) ON CONFLICT (id) DO UPDATE "
        "SET state = 'queued', updated = now_ms(), attempts = 0, progress = NULL, error = NULL, "
        "lane = 0, on_demand = $4 "
        "WHERE jobs.state IN ('failed', 'cancelled') RETURNING id",
        {id, order.domain_id, Bytes{options}, on_demand});
    connection.run(
        fmt::format(
            "UPDATE jobs SET on_demand = on_demand * $2, stop_at = NULL WHERE id = $1 AND {}",
            kUnfinished),
        {id, on_demand});
    if (!queued.empty() &&
        std::stoll(connection.run(kCountJobs, {"queued"})[0][0]) > kMaxQueuedJobs) {
      throw ApiError(v1::REASON_BUSY,
                     "the queue has its limit of {} jobs; wait for some, or cancel them",
                     kMaxQueuedJobs);
    }
  });
}

void JobTable::cancel(const std::string& id) {
  database_.write(cancellation("id = $2"), {Bytes{cancelled("the job was cancelled")}, id});
}

void JobTable::abandon(const std::string& id, Duration grace) {
  const std::string condition = fmt::format("id = $1 AND on_demand = 1 AND {}", kUnfinished);
  if (!any(condition, {id})) return;
  database_.write("UPDATE jobs SET stop_at = now_ms() + $2 WHERE " + condition,
                  {id, grace.count()});
}

void JobTable::keep(const std::string& id) {
  if (any("id = $1 AND stop_at IS NOT NULL", {id}))
    database_.write("UPDATE jobs SET stop_at = NULL WHERE id = $1", {id});
}

void JobTable::cancel_abandoned() {
  constexpr const char* kAbandoned = "stop_at < now_ms()";
  if (!any(fmt::format("{} AND {}", kUnfinished, kAbandoned), {})) return;
  database_.write(cancellation(kAbandoned),
                  {Bytes{cancelled("the job was stopped, since its last caller had gone")}});
}

bool JobTable::any(const std::string& condition, Parameters parameters) const {
  return !database_.read("SELECT id FROM jobs WHERE " + condition + " LIMIT 1", parameters).empty();
}

v1::Job JobTable::get(const std::string& id) const {
  const Rows rows = database_.read(std::string(kSelectJobs) + "WHERE id = $1", {id});
  if (rows.empty()) throw ApiError(v1::REASON_NOT_FOUND, "no job has the id {}", in_quotes(id));
  return job_in(rows[0]);
}

Order JobTable::order(const std::string& id) const {
  const Rows rows = database_.read("SELECT domain, options FROM jobs WHERE id = $1", {id});
  if (rows.empty())
    throw ApiError(v1::REASON_NOT_FOUND, "no operator has the id {}", in_quotes(id));
  return {.domain_id = rows[0][0], .options = message_in<v1::TrainingOptions>(rows[0][1])};
}

std::vector<v1::Job> JobTable::list(const Page& page) const {
  std::vector<v1::Job> jobs;
  for (const Row& row : database_.read(
           std::string(kSelectJobs) + "WHERE id > $1 AND $3 IN ('', domain) ORDER BY id LIMIT $2",
           {page.after, page.size, page.domain_id})) {
    jobs.push_back(job_in(row));
  }
  return jobs;
}

std::int64_t JobTable::count(std::string_view state) const {
  return std::stoll(database_.read(kCountJobs, {state})[0][0]);
}

std::vector<int> JobTable::waiting_lanes() const {
  std::vector<int> lanes;
  for (const Row& row :
       database_.read(fmt::format("SELECT DISTINCT lane FROM jobs WHERE {} AND {} ORDER BY lane",
                                  kUnfinished, kUnleased),
                      {})) {
    lanes.push_back(std::stoi(row[0]));
  }
  return lanes;
}

std::optional<Lease> JobTable::claim(Duration duration, const Choice& choice) {
  const std::string next = fmt::format(
      "SELECT id, attempts + 1, now_ms() - updated FROM jobs "
      "WHERE {} AND {} AND lane = $1 AND $2 IN ('', id) AND attempts < $3 ORDER BY updated {} "
      "LIMIT 1",
      kUnfinished, kUnleased, choice.newest ? "DESC" : "ASC");
  const Parameters among{std::int64_t{choice.lane}, choice.id, std::int64_t{choice.last_attempt}};
  std::optional<Lease> lease;
  if (database_.read(next, among).empty()) return lease;  // Idle servers take no lock.
  database_.transact([&](Connection& connection) {
    const Rows rows = connection.run(next, among);
    if (rows.empty()) return;
    lease = {.job_id = rows[0][0],
             .token = new_token(),
             .attempt = std::stoi(rows[0][1]),
             .waited = Duration(std::stoll(rows[0][2]))};
    connection.run(
        "UPDATE jobs SET state = 'running', updated = now_ms(), attempts = attempts + 1, "
        "lease_token = $2, lease_end = now_ms() + $3 WHERE id = $1",
        {lease->job_id, lease->token, duration.count()});
  });
  return lease;
}

bool JobTable::is_held(const Lease& lease) const {
  return any("id = $1 AND lease_token = $2 AND state = 'running'", {lease.job_id, lease.token});
}

bool JobTable::renew(const Lease& lease, Duration duration, const v1::Progress& progress) {
  return !database_
              .write(leased_update("lease_end = now_ms() + $3, progress = $4"),
                     {lease.job_id, lease.token, duration.count(), Bytes{sealed(progress)}})
              .empty();
}

bool JobTable::succeed(const Lease& lease, const v1::TrainingReport& report,
                       const std::string& model) {
  bool held = false;
  database_.transact([&](Connection& connection) {
    held = !connection
                .run(leased_update("state = 'succeeded', progress = NULL"),
                     {lease.job_id, lease.token})
                .empty();
    if (held) OperatorTable::insert(connection, lease.job_id, report, model);
  });
  return held;
}

bool JobTable::fail(const Lease& lease, const v1::Status& error) {
  return !database_
              .write(leased_update("state = 'failed', error = $3"),
                     {lease.job_id, lease.token, Bytes{sealed(error)}})
              .empty();
}

bool JobTable::release(const Lease& lease, int lane) {
  return !database_
              .write(leased_update(
                         "state = 'queued', attempts = attempts - 1, progress = NULL, lane = $3"),
                     {lease.job_id, lease.token, std::int64_t{lane}})
              .empty();
}

}  // namespace dtn::server
