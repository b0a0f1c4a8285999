#include "server/store/setup_table.h"

#include "server/store/domain_table.h"
#include "server/wire/names.h"

namespace dtn::server {

void SetupTable::put(const v1::Setup& setup, const v1::Domain& domain, const std::string& alias) {
  const std::string id = id_in(kSetups, setup.name());
  const std::string content = sealed(setup);
  database_.transact([&](Connection& connection) {
    const std::string domain_id = DomainTable::insert(connection, domain);
    mend(connection, "setups", "setup", id, content);
    connection.run("INSERT INTO setups VALUES ($1, $2, now_ms(), $3) ON CONFLICT DO NOTHING",
                   {id, domain_id, Bytes{content}});
    aliases_.put(connection, alias, id);
  });
}

v1::Setup SetupTable::get(const std::string& id) const {
  const Rows rows = database_.read("SELECT id, created, setup FROM setups WHERE id = $1", {id});
  if (rows.empty()) throw_unknown("setup", id);
  return setup_in(rows[0]);
}

std::vector<v1::Setup> SetupTable::list(const Page& page) const {
  std::vector<v1::Setup> setups;
  for (const Row& row : database_.read("SELECT id, created, setup FROM setups WHERE id > $1 AND $3 "
                                       "IN ('', domain) ORDER BY id LIMIT $2",
                                       {page.after, page.size, page.domain_id})) {
    setups.push_back(setup_in(row));
    v1::Medium& medium = *setups.back().mutable_medium();
    for (v1::Inclusion& inclusion : *medium.mutable_inclusions()->mutable_list()) {
      inclusion.clear_curve();
      inclusion.clear_surface();
    }
    medium.clear_mesh();
    if (!medium.conductivity_map().has_expression()) medium.clear_conductivity_map();
  }
  return setups;
}

void SetupTable::erase(const std::string& id) {
  database_.write("DELETE FROM setups WHERE id = $1", {id});
}

v1::Setup SetupTable::setup_in(const Row& row) const {
  auto setup = message_in<v1::Setup>(row[2]);
  *setup.mutable_create_time() = time_in(row[1]);
  for (const std::string& alias : aliases_.of(row[0])) setup.add_aliases(alias);
  return setup;
}

}  // namespace dtn::server
