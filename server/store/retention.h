// Keeps provisional operators within their budget, from a thread of its own. Queries report their
// uses to memory, and so never wait for a write. Safe to share between threads.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "server/store/provisional_table.h"
#include "server/ticker.h"

namespace dtn::server {

class Retention {
 public:
  Retention(ProvisionalTable& table, ProvisionalTable::Policy policy);
  ~Retention();

  void note_use(const std::string& id, bool held);

  std::int64_t bytes() const { return table_.bytes(); }
  std::int64_t budget() const { return policy_.budget; }
  // By this server.
  std::int64_t evictions() const { return evictions_; }

 private:
  // False if there were none.
  bool record_uses();

  ProvisionalTable& table_;
  const ProvisionalTable::Policy policy_;
  std::atomic<std::int64_t> evictions_ = 0;
  std::mutex mutex_;
  std::map<std::string, ProvisionalTable::Use> uses_;
  Ticker evicting_;
};

// One call's hold on the operators that it moves on to. Safe to share between the call's threads.
class Holds {
 public:
  explicit Holds(Retention& retention) : retention_(retention) {}
  ~Holds();

  void add(const std::string& id);
  // The call ends to wait for a job, and when it is repeated it will need them all again.
  void outlast_the_call() { outlast_ = true; }

 private:
  Retention& retention_;
  std::atomic<bool> outlast_ = false;
  std::mutex mutex_;
  std::set<std::string> ids_;
};

}  // namespace dtn::server
