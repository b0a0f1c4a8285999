// What a handler works with during one call.
#pragma once

#include <chrono>
#include <functional>

#include "server/cache.h"

namespace dtn::server {

class Catalog;
class Holds;
class Retention;
class Workers;
struct Store;

struct Call {
  Store& store;
  Cache& cache;
  Catalog& catalog;
  Workers& workers;
  Retention& retention;

  // The rest is set for each call.
  Holds* holds = nullptr;
  // Throws if the caller has gone. Work that has a turn need only pass checkpoints.
  std::function<void()> require_caller = [] {};
  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
  double* seconds_waited = nullptr;

  template <typename Value, typename Make>
  std::shared_ptr<const Value> cached(const Key<Value>& key, const Make& make) const {
    return cache.get(key, make);
  }
};

}  // namespace dtn::server
