// The gRPC face of the server: it passes each call to its handler, and each failure back.
#pragma once

#include <memory>
#include <string>

#include "server/call.h"
#include "server/net/access.h"
#include "server/watch/metrics.h"

namespace dtn::server {

// Serves from construction to destruction, with health checks and reflection.
class Service {
 public:
  // Throws if it cannot listen on `address`. What `parts` refers to must outlive it.
  Service(const std::string& address, const Access& access, Metrics& metrics, const Call& parts,
          std::size_t most_resident_bytes);
  // Gives calls in flight time to finish.
  ~Service();

  // With the port that was chosen, if port 0 was asked for.
  const std::string& address() const { return address_; }

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
  std::string address_;
};

}  // namespace dtn::server
