// What a handler works with during one call.
#pragma once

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
  // Throws if the caller has gone.
  Checkpoint checkpoint;
  // Set for each call, like the checkpoint.
  Holds* holds = nullptr;

  template <typename Value, typename Make>
  std::shared_ptr<const Value> cached(const Key<Value>& key, const Make& make) const {
    return cache.get(key, make, checkpoint);
  }
};

}  // namespace dtn::server
