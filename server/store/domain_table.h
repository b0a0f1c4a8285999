// Stored domains and their aliases. Safe to share between threads and servers.
#pragma once

#include <string>
#include <vector>

#include "dtn/v1/domain.pb.h"
#include "server/store/aliases.h"
#include "server/store/rows.h"

namespace dtn::server {

class DomainTable {
 public:
  explicit DomainTable(Database& database) : database_(database), aliases_(database, "domain") {}

  // Adds the domain unless it is there, and the alias unless it is empty. Throws, and stores
  // nothing, if another domain holds the alias.
  void put(const v1::Domain& domain, const std::string& alias);
  // The first half of that, within another transaction. Returns the id.
  static std::string insert(Connection& connection, v1::Domain domain);
  // The id of the domain that "domains/{id or alias}" names. Throws if there is none.
  std::string resolve(const std::string& name) const { return aliases_.resolve(name); }
  v1::Domain get(const std::string& id) const;
  // Without their shapes.
  std::vector<v1::Domain> list(const Page& page) const;
  // With its aliases, setups, jobs and operators.
  void erase(const std::string& id);

 private:
  v1::Domain summary_in(const Row& row) const;

  Database& database_;
  Aliases aliases_;
};

}  // namespace dtn::server
