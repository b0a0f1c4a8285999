#include "server/server.h"

#include "server/net/address.h"
#include "server/store/postgres.h"
#include "server/store/sqlite.h"

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kErasuresInterval(250);

// A server that cannot listen must not first touch the store, or take a job.
std::unique_ptr<Database> check_and_open(const Server::Options& options) {
  options.access.require_enough_for(options.listen);
  require_free(options.listen);
  return options.store.empty() ? open_sqlite(options.data_dir) : open_postgres(options.store);
}

// Beyond this, work that waits for its turn gives up what it holds.
std::size_t most_resident_bytes(const Server::Options& options) {
  return options.cache_bytes + machine().memory / 8;
}

}  // namespace

Server::Server(const Options& options)
    : store_(check_and_open(options)),
      cache_(options.cache_bytes),
      forgetting_(kErasuresInterval, "learn of other servers' deletions",
                  [this] {
                    for (const Erasure& erasure : erasures_.news()) catalog_.forget(erasure);
                  }),
      retention_(store_.provisional, options.provisional),
      metrics_(options.metrics, cache_, store_, retention_),
      workers_(store_, catalog_, metrics_, options.workers, most_resident_bytes(options)),
      service_(options.listen, options.access, metrics_,
               {.store = store_,
                .cache = cache_,
                .catalog = catalog_,
                .workers = workers_,
                .retention = retention_},
               most_resident_bytes(options)) {}

}  // namespace dtn::server
