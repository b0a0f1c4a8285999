#include "server/store/retention.h"

#include <utility>

namespace dtn::server {
namespace {

constexpr const char* kEvicting = "evict provisional operators";

}  // namespace

Retention::Retention(ProvisionalTable& table, ProvisionalTable::Policy policy)
    : table_(table), policy_(policy), evicting_(policy.grace / 2, kEvicting, [this] {
        record_uses();
        evictions_ += table_.evict(policy_);
      }) {}

// A private server may live for less than a tick.
Retention::~Retention() {
  FailureLog(kEvicting).attempt([this] {
    if (record_uses()) table_.evict(policy_);
  });
}

void Retention::note_use(const std::string& id, bool held) {
  const std::scoped_lock lock(mutex_);
  uses_[id] = {.time = ProvisionalTable::Clock::now(), .held = held};
}

bool Retention::record_uses() {
  std::unique_lock lock(mutex_);
  const auto uses = std::exchange(uses_, {});
  lock.unlock();
  if (!uses.empty()) table_.record(uses);
  return !uses.empty();
}

Holds::~Holds() {
  for (const std::string& id : ids_) retention_.note_use(id, outlast_);
}

void Holds::add(const std::string& id) {
  retention_.note_use(id, /*held=*/true);
  const std::scoped_lock lock(mutex_);
  ids_.insert(id);
}

}  // namespace dtn::server
