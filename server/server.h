// A whole server: it owns the parts, and serves from construction to destruction.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "server/jobs/workers.h"
#include "server/rpc/service.h"
#include "server/store/sqlite.h"

namespace dtn::server {

class Server {
 public:
  struct Options {
    std::string listen = "127.0.0.1:50051";
    std::filesystem::path data_dir;
    std::size_t cache_bytes = std::size_t{2} << 30;
    Workers::Options workers;
  };

  explicit Server(const Options& options)
      : store_(open_sqlite(options.data_dir)),
        cache_(options.cache_bytes),
        workers_(store_, catalog_, options.workers),
        service_(options.listen,
                 {.store = store_, .cache = cache_, .catalog = catalog_, .workers = workers_}) {}

  const std::string& address() const { return service_.address(); }

 private:
  Store store_;
  Cache cache_;
  Catalog catalog_{store_, cache_};
  Workers workers_;
  Service service_;
};

}  // namespace dtn::server
