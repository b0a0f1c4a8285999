#include "server/store/operator_table.h"

#include <spdlog/spdlog.h>

#include "server/store/erasures.h"
#include "server/store/provisional_table.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr const char* kSelectOperators =
    "SELECT id, jobs.domain, operators.created, options, report, provisional.used "
    "FROM operators JOIN jobs USING (id) LEFT JOIN provisional USING (id) ";
constexpr const char* kSelectCreated = "SELECT created FROM operators WHERE id = $1";

v1::Operator operator_in(const Row& row) {
  v1::Operator op;
  op.set_name(name_in(kOperators, row[0]));
  op.set_domain(name_in(kDomains, row[1]));
  *op.mutable_create_time() = time_in(row[2]);
  // Damage must not stop a whole list. Train mends the options, and loading the report.
  *op.mutable_options() = any_message_in<v1::TrainingOptions>(row[3]);
  *op.mutable_report() = any_message_in<v1::TrainingReport>(row[4]);
  op.set_provisional(!row[5].empty());
  return op;
}

}  // namespace

void OperatorTable::insert(Connection& connection, const std::string& id,
                           const v1::TrainingReport& report, const std::string& model) {
  connection.run("INSERT INTO operators VALUES ($1, now_ms(), $2, $3, $4)",
                 {id, Bytes{sealed(report)}, content_hash(model), Bytes{model}});
  ProvisionalTable::record_training(connection, id);
}

std::optional<v1::Operator> OperatorTable::find(const std::string& id) const {
  const Rows rows = database_.read(std::string(kSelectOperators) + "WHERE id = $1", {id});
  if (rows.empty()) return std::nullopt;
  return operator_in(rows[0]);
}

std::vector<v1::Operator> OperatorTable::list(const Page& page) const {
  std::vector<v1::Operator> operators;
  for (const Row& row :
       database_.read(std::string(kSelectOperators) +
                          "WHERE id > $1 AND $3 IN ('', jobs.domain) ORDER BY id LIMIT $2",
                      {page.after, page.size, page.domain_id})) {
    operators.push_back(operator_in(row));
  }
  return operators;
}

std::optional<std::string> OperatorTable::load(const std::string& id) {
  const Rows made = database_.read(kSelectCreated, {id});
  if (made.empty()) return std::nullopt;
  try {
    Rows rows = database_.read("SELECT report, checksum, model FROM operators WHERE id = $1", {id});
    if (rows.empty()) return std::nullopt;
    if (unsealed(rows[0][0]) && content_hash(rows[0][2]) == rows[0][1])
      return std::move(rows[0][2]);
  } catch (const Corruption& error) {
    spdlog::warn("{}", error.what());
  }

  spdlog::warn("operator {} is damaged, and will be trained again", id);
  database_.transact([&](Connection& connection) {
    // Another server may have replaced it in the meantime.
    if (connection.run(kSelectCreated, {id}) != made) return;
    connection.run("DELETE FROM operators WHERE id = $1", {id});
    connection.run(
        "UPDATE jobs SET state = 'queued', updated = now_ms(), attempts = 0 WHERE id = $1", {id});
  });
  return std::nullopt;
}

bool OperatorTable::erase(const std::string& id) {
  Rows rows;
  database_.transact([&](Connection& connection) {
    rows = connection.run("DELETE FROM jobs WHERE id = $1 AND state = 'succeeded' RETURNING domain",
                          {id});
    if (rows.empty()) return;
    connection.run("DELETE FROM provisional WHERE id = $1", {id});
    Erasures::record(connection, {.domain_id = rows[0][0], .operator_id = id});
  });
  return !rows.empty();
}

}  // namespace dtn::server
