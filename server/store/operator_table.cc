#include "server/store/operator_table.h"

#include <spdlog/spdlog.h>

#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr const char* kSelectOperators =
    "SELECT id, domain, operators.created, options, report FROM operators JOIN jobs USING (id) ";

v1::Operator operator_in(const Row& row) {
  v1::Operator op;
  op.set_name(name_in(kOperators, row[0]));
  op.set_domain(name_in(kDomains, row[1]));
  *op.mutable_create_time() = time_in(row[2]);
  *op.mutable_options() = message_in<v1::TrainingOptions>(row[3]);
  *op.mutable_report() = message_in<v1::TrainingReport>(row[4]);
  return op;
}

}  // namespace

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
  Rows rows = database_.read("SELECT checksum, model, created FROM operators WHERE id = $1", {id});
  if (rows.empty()) return std::nullopt;
  if (content_hash(rows[0][1]) == rows[0][0]) return std::move(rows[0][1]);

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
  return !database_
              .write("DELETE FROM jobs WHERE id = $1 AND state = 'succeeded' RETURNING id", {id})
              .empty();
}

}  // namespace dtn::server
