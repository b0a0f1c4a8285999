#include "server/store/operator_table.h"

#include <spdlog/spdlog.h>

#include "server/store/erasures.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr const char* kSelectOperators =
    "SELECT id, domain, operators.created, options, report FROM operators JOIN jobs USING (id) ";

std::string checksum(const std::string& report, const std::string& model) {
  return content_hash(report + content_hash(model));
}

v1::Operator operator_in(const Row& row) {
  v1::Operator op;
  op.set_name(name_in(kOperators, row[0]));
  op.set_domain(name_in(kDomains, row[1]));
  *op.mutable_create_time() = time_in(row[2]);
  *op.mutable_options() = message_in<v1::TrainingOptions>(row[3]);
  // A damaged report must not stop a whole list. Loading the operator mends it.
  if (!op.mutable_report()->ParseFromString(row[4])) op.clear_report();
  return op;
}

}  // namespace

void OperatorTable::insert(Connection& connection, const std::string& id,
                           const v1::TrainingReport& report, const std::string& model) {
  const std::string bytes = report.SerializeAsString();
  connection.run("INSERT INTO operators VALUES ($1, now_ms(), $2, $3, $4)",
                 {id, Bytes{bytes}, checksum(bytes, model), Bytes{model}});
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
                          "WHERE id > $1 AND $3 IN ('', domain) ORDER BY id LIMIT $2",
                      {page.after, page.size, page.domain_id})) {
    operators.push_back(operator_in(row));
  }
  return operators;
}

std::optional<std::string> OperatorTable::load(const std::string& id) {
  Rows rows =
      database_.read("SELECT checksum, model, created, report FROM operators WHERE id = $1", {id});
  if (rows.empty()) return std::nullopt;
  if (checksum(rows[0][3], rows[0][1]) == rows[0][0]) return std::move(rows[0][1]);

  spdlog::warn("operator {} is damaged, and will be trained again", id);
  const std::int64_t created = std::stoll(rows[0][2]);
  database_.transact([&](Connection& connection) {
    // Another server may have replaced it in the meantime.
    const Rows dropped = connection.run(
        "DELETE FROM operators WHERE id = $1 AND created = $2 RETURNING id", {id, created});
    if (dropped.empty()) return;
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
    if (!rows.empty()) Erasures::record(connection, rows[0][0]);
  });
  return !rows.empty();
}

}  // namespace dtn::server
