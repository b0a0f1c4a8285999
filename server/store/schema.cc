#include "server/store/schema.h"

#include <fmt/core.h>

#include <stdexcept>

namespace dtn::server {
namespace {

// Entry n takes a store from format n to format n + 1. Once released, an entry never changes.
// Times are milliseconds since 1970, and BYTEA columns hold serialised messages. All but the model
// are sealed as in rows.h.
std::vector<std::vector<std::string>> migrations() {
  const std::vector<std::string> first{
      R"(CREATE TABLE domains (
           id TEXT PRIMARY KEY,
           created BIGINT NOT NULL,
           summary BYTEA NOT NULL,  -- dtn.v1.Domain
           shape BYTEA NOT NULL     -- dtn.v1.Shape
         ))",
      R"(CREATE TABLE domain_aliases (
           alias TEXT PRIMARY KEY,
           id TEXT NOT NULL REFERENCES domains ON DELETE CASCADE
         ))",
      "CREATE INDEX domain_aliases_by_id ON domain_aliases (id)",
      R"(CREATE TABLE setups (
           id TEXT PRIMARY KEY,
           domain TEXT NOT NULL REFERENCES domains ON DELETE CASCADE,
           created BIGINT NOT NULL,
           setup BYTEA NOT NULL  -- dtn.v1.Setup
         ))",
      "CREATE INDEX setups_by_domain ON setups (domain)",
      R"(CREATE TABLE setup_aliases (
           alias TEXT PRIMARY KEY,
           id TEXT NOT NULL REFERENCES setups ON DELETE CASCADE
         ))",
      "CREATE INDEX setup_aliases_by_id ON setup_aliases (id)",
      R"(CREATE TABLE jobs (
           id TEXT PRIMARY KEY,
           domain TEXT NOT NULL REFERENCES domains ON DELETE CASCADE,
           state TEXT NOT NULL,  -- queued, running, succeeded, failed or cancelled
           created BIGINT NOT NULL,
           updated BIGINT NOT NULL,
           attempts BIGINT NOT NULL DEFAULT 0,
           lease_token BIGINT NOT NULL DEFAULT 0,
           lease_end BIGINT NOT NULL DEFAULT 0,
           progress BYTEA,  -- dtn.v1.Progress
           error BYTEA,     -- dtn.v1.Status
           options BYTEA NOT NULL  -- dtn.v1.TrainingOptions
         ))",
      "CREATE INDEX jobs_by_domain ON jobs (domain)",
      "CREATE INDEX jobs_by_state ON jobs (state, updated)",
      R"(CREATE TABLE operators (
           id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
           created BIGINT NOT NULL,
           report BYTEA NOT NULL,  -- dtn.v1.TrainingReport
           checksum TEXT NOT NULL,  -- Of the model
           model BYTEA NOT NULL  -- dtn.stored.Model
         ))",
      "CREATE TABLE erasures (number BIGINT PRIMARY KEY, domain TEXT NOT NULL)",
  };
  // What a store held before has no row here, and so is permanent.
  const std::vector<std::string> second{
      R"(CREATE TABLE provisional (
           id TEXT PRIMARY KEY,  -- Of a job, which may be yet to come
           domain TEXT NOT NULL REFERENCES domains ON DELETE CASCADE,
           left_to_client BIGINT NOT NULL,  -- 0 or 1
           used BIGINT NOT NULL,
           held BIGINT NOT NULL,  -- 0 or 1
           bytes BIGINT NOT NULL  -- 0 until it is trained
         ))",
      "ALTER TABLE erasures ADD COLUMN operator_id TEXT NOT NULL DEFAULT ''",
  };
  const std::vector<std::string> third{
      "ALTER TABLE jobs ADD COLUMN lane BIGINT NOT NULL DEFAULT 0",
      // 1 if only queries have asked for it.
      "ALTER TABLE jobs ADD COLUMN on_demand BIGINT NOT NULL DEFAULT 0",
      // When it is cancelled unless a caller shows itself, or NULL.
      "ALTER TABLE jobs ADD COLUMN stop_at BIGINT",
  };
  return {first, second, third};
}

}  // namespace

std::unique_ptr<Database> migrated(std::unique_ptr<Database> database) {
  database->transact([](Connection& connection) {
    connection.run("CREATE TABLE IF NOT EXISTS formats (version BIGINT PRIMARY KEY)", {});
    std::int64_t version =
        std::stoll(connection.run("SELECT coalesce(max(version), 0) FROM formats", {})[0][0]);
    const auto steps = migrations();
    if (version > std::ssize(steps)) {
      throw std::runtime_error(
          fmt::format("the store has format {}, and this release knows only formats up to {}; run "
                      "a newer dtn-server, or use another store",
                      version, steps.size()));
    }
    while (version < std::ssize(steps)) {
      for (const std::string& statement : steps[version]) connection.run(statement, {});
      connection.run("INSERT INTO formats VALUES ($1)", {++version});
    }
  });
  return database;
}

}  // namespace dtn::server
