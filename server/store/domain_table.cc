#include "server/store/domain_table.h"

#include "server/store/erasures.h"
#include "server/wire/names.h"

namespace dtn::server {

std::string DomainTable::insert(Connection& connection, v1::Domain domain) {
  std::string id = id_in(kDomains, domain.name());
  const std::string shape = sealed(domain.shape());
  domain.clear_shape();
  const std::string summary = sealed(domain);
  mend(connection, "domains", "summary", id, summary);
  mend(connection, "domains", "shape", id, shape);
  connection.run("INSERT INTO domains VALUES ($1, now_ms(), $2, $3) ON CONFLICT DO NOTHING",
                 {id, Bytes{summary}, Bytes{shape}});
  return id;
}

void DomainTable::put(const v1::Domain& domain, const std::string& alias) {
  database_.transact(
      [&](Connection& connection) { aliases_.put(connection, alias, insert(connection, domain)); });
}

v1::Domain DomainTable::get(const std::string& id) const {
  const Rows rows =
      database_.read("SELECT id, created, summary, shape FROM domains WHERE id = $1", {id});
  if (rows.empty()) throw_unknown("domain", id);
  v1::Domain domain = summary_in(rows[0]);
  *domain.mutable_shape() = message_in<v1::Shape>(rows[0][3]);
  return domain;
}

std::vector<v1::Domain> DomainTable::list(const Page& page) const {
  std::vector<v1::Domain> domains;
  for (const Row& row :
       database_.read("SELECT id, created, summary FROM domains WHERE id > $1 ORDER BY id LIMIT $2",
                      {page.after, page.size})) {
    domains.push_back(summary_in(row));
  }
  return domains;
}

void DomainTable::erase(const std::string& id) {
  database_.transact([&](Connection& connection) {
    connection.run("DELETE FROM domains WHERE id = $1", {id});
    Erasures::record(connection, {.domain_id = id});
  });
}

v1::Domain DomainTable::summary_in(const Row& row) const {
  auto domain = message_in<v1::Domain>(row[2]);
  *domain.mutable_create_time() = time_in(row[1]);
  for (const std::string& alias : aliases_.of(row[0])) domain.add_aliases(alias);
  return domain;
}

}  // namespace dtn::server
