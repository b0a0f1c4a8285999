// Which operators are provisional: those that a query had trained for its own data, and that nobody
// has asked for since. Only they are ever evicted. Safe to share between threads and servers.
//
// A row is made before its job, so it covers an operator that is only proposed, a job that waits or
// has failed, and one that has succeeded. Deleting the row makes any of them permanent.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "server/store/database.h"

namespace dtn::server {

class ProvisionalTable {
 public:
  using Clock = std::chrono::steady_clock;

  struct Use {
    Clock::time_point time;
    // A query is at work on the operator, or will come back for it.
    bool held = false;
  };

  struct Policy {
    std::int64_t budget = std::int64_t{256} << 20;  // Bytes.
    // How long an operator stays after its last use, whatever the budget. Within this, every server
    // has recorded its uses.
    std::chrono::milliseconds grace = std::chrono::seconds(2);
    // The same for one that is held, by a query that may have given up.
    std::chrono::milliseconds hold = std::chrono::minutes(10);
  };

  explicit ProvisionalTable(Database& database) : database_(database) {}

  // Before a query's job is queued: by the server, or if `left_to_client`, by a call of Train. Does
  // nothing to a job that is permanent.
  void propose(const std::string& id, const std::string& domain_id, bool left_to_client);
  // Within the transaction that stores any operator.
  static void record_training(Connection& connection, const std::string& id);
  void record(const std::map<std::string, Use>& uses);

  // Whether the next call of Train for it only does what a query asked.
  bool is_left_to_client(const std::string& id) const;
  // Writes nothing if it is permanent already.
  void make_permanent(const std::string& id);

  // Deletes the least recently used operators that pass the budget, with their jobs, and whatever
  // has come to no operator. Returns the count of operators.
  int evict(const Policy& policy);
  std::int64_t bytes() const;

 private:
  Database& database_;
};

}  // namespace dtn::server
