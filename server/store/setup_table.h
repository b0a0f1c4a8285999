// Stored EIT setups and their aliases. Safe to share between threads and servers.
#pragma once

#include <string>
#include <vector>

#include "dtn/v1/setup.pb.h"
#include "server/store/aliases.h"
#include "server/store/rows.h"

namespace dtn::server {

class SetupTable {
 public:
  explicit SetupTable(Database& database) : database_(database), aliases_(database, "setup") {}

  // Adds the setup and its domain unless they are there. Throws, and stores nothing, if another
  // setup holds the alias.
  void put(const v1::Setup& setup, const v1::Domain& domain, const std::string& alias);
  // The id of the setup that "setups/{id or alias}" names. Throws if there is none.
  std::string resolve(const std::string& name) const { return aliases_.resolve(name); }
  v1::Setup get(const std::string& id) const;
  std::vector<v1::Setup> list(const Page& page) const;
  void erase(const std::string& id);

 private:
  v1::Setup setup_in(const Row& row) const;

  Database& database_;
  Aliases aliases_;
};

}  // namespace dtn::server
