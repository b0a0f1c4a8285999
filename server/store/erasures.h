// The latest deletions, which tell other servers what to drop from their caches.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/database.h"

namespace dtn::server {

// An empty id stands for all.
struct Erasure {
  std::string domain_id;
  std::string operator_id;

  bool operator==(const Erasure&) const = default;
};

// For one thread.
class Erasures {
 public:
  explicit Erasures(Database& database);

  // Within the transaction that deletes a domain, or one of its operators.
  static void record(Connection& connection, const Erasure& erasure);
  // Since the last call.
  std::vector<Erasure> news();

 private:
  Database& database_;
  std::int64_t seen_;
};

}  // namespace dtn::server
