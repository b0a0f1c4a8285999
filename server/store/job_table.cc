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

constexpr const char* kSelectJobs =
    "SELECT id, domain, state, created, updated, progress, error FROM jobs ";
constexpr const char* kCountJobs = "SELECT count(*) FROM jobs WHERE state = $1";

// An update that takes effect only while the lease $2 on job $1 holds.
std::string leased_update(std::string_view assignments) {
  return fmt::format(
      "UPDATE jobs SET updated = now_ms(), {} "
      "WHERE id = $1 AND lease_token = $2 AND state = 'running' RETURNING id",
      assignments);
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

void JobTable::enqueue(const std::string& id, const Order& order) {
  database_.transact([&](Connection& connection) {
    if (connection.run("SELECT id FROM domains WHERE id = $1", {order.domain_id}).empty()) {
      throw_unknown("domain", order.domain_id);
    }
    const std::string options = sealed(order.options);
    mend(connection, "jobs", "options", id, options);
    const Rows queued = connection.run(
        "INSERT INTO jobs (id, domain, state, created, updated, options) "
        "VALUES ($1, $2, 'queued', now_ms(), now_ms(), $3) ON CONFLICT (id) DO UPDATE "
        "SET state = 'queued', updated = now_ms(), attempts = 0, progress = NULL, error = NULL "
        "WHERE jobs.state IN ('failed', 'cancelled') RETURNING id",
        {id, order.domain_id, Bytes{options}});
    if (!queued.empty() &&
        std::stoll(connection.run(kCountJobs, {"queued"})[0][0]) > kMaxQueuedJobs) {
      throw ApiError(v1::REASON_BUSY,
                     "the queue has its limit of {} jobs; wait for some, or cancel them",
                     kMaxQueuedJobs);
    }
  });
}

void JobTable::cancel(const std::string& id) {
  const v1::Status error = to_status(ApiError(v1::REASON_CANCELLED, "the job was cancelled"));
  database_.write(
      "UPDATE jobs SET state = 'cancelled', updated = now_ms(), error = $2 "
      "WHERE id = $1 AND state IN ('queued', 'running')",
      {id, Bytes{sealed(error)}});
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

std::optional<Lease> JobTable::claim(Duration duration, const std::string& id) {
  const std::string next =
      "SELECT id, attempts + 1, now_ms() - updated FROM jobs WHERE state IN ('queued', 'running') "
      "AND $1 IN ('', id) "
      "AND (state = 'queued' OR lease_end < now_ms()) ORDER BY updated LIMIT 1";
  std::optional<Lease> lease;
  if (database_.read(next, {id}).empty()) return lease;  // Idle servers take no lock.
  database_.transact([&](Connection& connection) {
    const Rows rows = connection.run(next, {id});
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

bool JobTable::release(const Lease& lease) {
  return !database_
              .write(leased_update("state = 'queued', attempts = attempts - 1, progress = NULL"),
                     {lease.job_id, lease.token})
              .empty();
}

}  // namespace dtn::server
