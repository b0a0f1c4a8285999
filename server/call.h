// What a handler works with during one call.
#pragma once

#include <functional>

namespace dtn::server {

class Cache;
class Catalog;
class Workers;
struct Store;

struct Call {
  Store& store;
  Cache& cache;
  Catalog& catalog;
  Workers& workers;
  // Throws if the caller has gone.
  std::function<void()> checkpoint;
};

}  // namespace dtn::server
