#include "server/store/provisional_table.h"

#include "server/store/erasures.h"

namespace dtn::server {
namespace {

// With a Policy as $1 to $3. An operator that alone passes the budget pushes out no other.
constexpr const char* kSelectEvictable = R"(
    SELECT id, domain, bytes
    FROM (SELECT *, sum(CASE WHEN bytes > $1 THEN 0 ELSE bytes END)
                      OVER (ORDER BY held DESC, used DESC, id) AS total
          FROM provisional) AS ranked
    WHERE (total > $1 OR bytes > $1 OR bytes = 0)
      AND used <= now_ms() - CASE WHEN held = 1 THEN $3 ELSE $2 END
      AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = ranked.id
                      AND (state IN ('queued', 'running')
                           OR (held = 1 AND updated > now_ms() - $3))))";

}  // namespace

void ProvisionalTable::propose(const std::string& id, const std::string& domain_id,
                               bool left_to_client) {
  database_.write(
      "INSERT INTO provisional SELECT $1, id, $3, now_ms(), 1, 0 FROM domains WHERE id = $2 AND "
      "$1 NOT IN (SELECT id FROM jobs WHERE id = $1 EXCEPT SELECT id FROM provisional WHERE id = "
      "$1) "
      "ON CONFLICT (id) DO UPDATE SET used = now_ms(), held = 1, "
      "left_to_client = provisional.left_to_client | $3",
      {id, domain_id, std::int64_t{left_to_client ? 1 : 0}});
}

void ProvisionalTable::record_training(Connection& connection, const std::string& id) {
  connection.run(
      "UPDATE provisional SET left_to_client = 0, used = now_ms(), held = 1, "
      "bytes = (SELECT length(model) + length(report) + length(options) "
      "FROM operators JOIN jobs USING (id) WHERE id = $1) WHERE id = $1",
      {id});
}

// Of several servers' reports, the latest use counts.
void ProvisionalTable::record(const std::map<std::string, Use>& uses) {
  database_.transact([&](Connection& connection) {
    for (const auto& [id, use] : uses) {
      const auto age = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - use.time);
      connection.run(
          "UPDATE provisional SET used = now_ms() - $2, held = $3 "
          "WHERE id = $1 AND used <= now_ms() - $2",
          {id, age.count(), std::int64_t{use.held ? 1 : 0}});
    }
  });
}

bool ProvisionalTable::is_left_to_client(const std::string& id) const {
  return !database_.read("SELECT id FROM provisional WHERE id = $1 AND left_to_client = 1", {id})
              .empty();
}

void ProvisionalTable::make_permanent(const std::string& id) {
  if (database_.read("SELECT id FROM provisional WHERE id = $1", {id}).empty()) return;
  database_.write("DELETE FROM provisional WHERE id = $1", {id});
}

int ProvisionalTable::evict(const Policy& policy) {
  const Parameters limits{policy.budget, policy.grace.count(), policy.hold.count()};
  int evicted = 0;
  if (database_.read(kSelectEvictable, limits).empty()) return 0;  // Idle servers take no lock.
  database_.transact([&](Connection& connection) {
    for (const Row& row : connection.run(kSelectEvictable, limits)) {
      connection.run("DELETE FROM provisional WHERE id = $1", {row[0]});
      connection.run("DELETE FROM jobs WHERE id = $1", {row[0]});
      if (row[2] == "0") continue;
      Erasures::record(connection, {.domain_id = row[1], .operator_id = row[0]});
      ++evicted;
    }
  });
  return evicted;
}

std::int64_t ProvisionalTable::bytes() const {
  return std::stoll(
      database_.read("SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM provisional", {})[0][0]);
}

}  // namespace dtn::server
