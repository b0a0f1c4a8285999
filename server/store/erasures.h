// The latest deletions, which tell other servers what to drop from their caches.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/database.h"

namespace dtn::server {

// For one thread.
class Erasures {
 public:
  explicit Erasures(Database& database);

  // Within the transaction that deletes a domain, or one of its operators.
  static void record(Connection& connection, const std::string& domain_id);
  // The domains that have lost operators since the last call. An empty id stands for all of them.
  std::vector<std::string> news();

 private:
  Database& database_;
  std::int64_t seen_;
};

}  // namespace dtn::server
