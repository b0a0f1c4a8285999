// A whole server: it owns the parts, and serves from construction to destruction.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "server/jobs/workers.h"
#include "server/rpc/service.h"
#include "server/store/erasures.h"
#include "server/store/retention.h"
#include "server/ticker.h"
#include "server/watch/metrics.h"

namespace dtn::server {

class Server {
 public:
  struct Options {
    std::string listen = "127.0.0.1:50051";
    Access access;
    // A postgresql:// URL. If empty, the store is SQLite's file in `data_dir`.
    std::string store;
    std::filesystem::path data_dir;
    std::size_t cache_bytes = std::min(std::size_t{2} << 30, machine().memory / 4);
    ProvisionalTable::Policy provisional;
    Workers::Options workers;
    Metrics::Options metrics;
  };

  explicit Server(const Options& options);

  const std::string& address() const { return service_.address(); }
  const std::string& metrics_address() const { return metrics_.address(); }

 private:
  Store store_;
  Cache cache_;
  Catalog catalog_{store_, cache_};
  Erasures erasures_{*store_.database};
  Ticker forgetting_;
  Retention retention_;
  Metrics metrics_;
  Workers workers_;
  Service service_;
};

}  // namespace dtn::server
