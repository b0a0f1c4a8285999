#include "server/store/domain_table.h"

#include "server/api_error.h"
#include "server/wire/names.h"

namespace dtn::server {

void throw_no_domain(const std::string& id_or_alias) {
  throw ApiError(v1::REASON_NOT_FOUND, "no domain has the name or id {}; register its shape first",
                 in_quotes(id_or_alias));
}

void DomainTable::put(v1::Domain domain, const std::string& alias) {
  const std::string id = id_in(kDomains, domain.name());
  const std::string shape = domain.shape().SerializeAsString();
  domain.clear_shape();
  database_.transact([&](Connection& connection) {
    connection.run("INSERT INTO domains VALUES ($1, now_ms(), $2, $3) ON CONFLICT DO NOTHING",
                   {id, Blob{domain.SerializeAsString()}, Blob{shape}});
    if (alias.empty()) return;
    connection.run("INSERT INTO aliases VALUES ($1, $2) ON CONFLICT DO NOTHING", {alias, id});
    const std::string holder =
        connection.run("SELECT domain FROM aliases WHERE alias = $1", {alias})[0][0];
    if (holder != id) {
      throw ApiError(v1::REASON_ALIAS_TAKEN,
                     "the name {} belongs to another domain, {}; delete that one or choose "
                     "another name",
                     in_quotes(alias), holder);
    }
  });
}

std::string DomainTable::resolve(const std::string& name) const {
  const std::string key = id_in(kDomains, name);
  const Rows rows = database_.read(
      "SELECT id FROM domains WHERE id = $1 UNION ALL SELECT domain FROM aliases WHERE alias = $1",
      {key});
  if (rows.empty()) throw_no_domain(key);
  return rows[0][0];
}

v1::Domain DomainTable::get(const std::string& id) const {
  const Rows rows =
      database_.read("SELECT id, created, summary, shape FROM domains WHERE id = $1", {id});
  if (rows.empty()) throw_no_domain(id);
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
  database_.write("DELETE FROM domains WHERE id = $1", {id});
}

v1::Domain DomainTable::summary_in(const Row& row) const {
  auto domain = message_in<v1::Domain>(row[2]);
  *domain.mutable_create_time() = time_in(row[1]);
  for (const Row& alias :
       database_.read("SELECT alias FROM aliases WHERE domain = $1 ORDER BY alias", {row[0]})) {
    domain.add_aliases(alias[0]);
  }
  return domain;
}

}  // namespace dtn::server
