// What every call passes through: it waits for a turn, runs the handler, turns its failure into a
// status, and is counted.
#pragma once

#include <grpcpp/server_context.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

#include "server/call.h"
#include "server/watch/metrics.h"

namespace dtn::server {

// Only calls that compute wait for a turn, so a busy server can still be checked and told to
// cancel.
enum class Load : std::uint8_t { kLooksUp, kComputes };

class Gate {
 public:
  using Work = std::function<void(const Call&)>;

  // The right to compute, which only so many calls hold at once. That bounds their working memory,
  // and OpenBLAS has buffers for only so many threads.
  class Turn {
   public:
    Turn(Gate& gate, const Call& call);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Gate& gate_;
  };

  explicit Gate(Call parts);

  grpc::Status serve(const grpc::ServerContext& context, const Metrics::Meter& meter, Load load,
                     const Work& work);
  // Each open stream holds a thread, so their count is limited. They take their own turns.
  grpc::Status serve_stream(grpc::ServerContext& context, const Metrics::Meter& meter,
                            const Work& work);
  // A stream could outlast any grace period, so this ends them, for their clients to retry.
  void close_streams();

 private:
  grpc::Status run(const grpc::ServerContext& context, const Work& work) const;

  const Call parts_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int free_turns_;
  std::condition_variable stream_ended_;
  std::set<grpc::ServerContext*> streams_;
};

}  // namespace dtn::server
