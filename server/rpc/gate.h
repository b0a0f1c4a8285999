// What every call passes through: it runs the handler, and turns its failure into a status.
#pragma once

#include <grpcpp/server_context.h>

#include <atomic>
#include <functional>

#include "server/call.h"

namespace dtn::server {

class Gate {
 public:
  using Work = std::function<void(const Call&)>;

  explicit Gate(Call parts) : parts_(std::move(parts)) {}

  grpc::Status serve(const grpc::ServerContext& context, const Work& work) const;
  // Each open stream holds a thread, so their count is limited.
  grpc::Status serve_stream(const grpc::ServerContext& context, const Work& work);
  // A stream could outlast any grace period, so from now on they end, for their clients to retry.
  void close() { closing_ = true; }

 private:
  const Call parts_;
  std::atomic<bool> closing_ = false;
  std::atomic<int> streams_ = 0;
};

}  // namespace dtn::server
