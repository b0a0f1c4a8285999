// The names that users give to the rows of one table. Safe to share between threads and servers.
#pragma once

#include <string>
#include <vector>

#include "server/store/database.h"

namespace dtn::server {

class Aliases {
 public:
  // For the table of this noun's plural, such as "domains".
  Aliases(Database& database, std::string noun) : database_(database), noun_(std::move(noun)) {}

  // Does nothing if the alias is empty. Throws if another row holds it.
  void put(Connection& connection, const std::string& alias, const std::string& id) const;
  // The id of the row that "{noun}s/{id or alias}" names. Throws if there is none.
  std::string resolve(const std::string& name) const;
  std::vector<std::string> of(const std::string& id) const;

 private:
  Database& database_;
  std::string noun_;
};

// Throws the error for a domain or a setup that is not in the store.
[[noreturn]] void throw_unknown(std::string_view noun, const std::string& id_or_alias);

}  // namespace dtn::server
