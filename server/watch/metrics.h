// What the server counts, and the pages on which Prometheus reads it and a proxy checks its health.
// Safe to share between threads.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace dtn::server {

class Cache;
class Retention;
struct Store;

class Metrics {
 public:
  struct Options {
    // HOST:PORT, or empty for no page.
    std::string listen;
    // Holds the password of HTTP basic authentication.
    std::filesystem::path token_file;
  };

  // Records one call: its gRPC code, its wait for a turn, and then its work, in seconds.
  using Meter = std::function<void(int code, double waited, double worked)>;

  Metrics(const Options& options, const Cache& cache, const Store& store,
          const Retention& retention);
  ~Metrics();

  // With the port that was chosen.
  const std::string& address() const { return address_; }
  Meter meter(const std::string& method);
  void record_job(const std::string& outcome, double waited, double worked);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace dtn::server
