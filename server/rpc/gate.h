// What every call passes through: it takes turns with other calls, runs the handler, turns its
// failure into a status, and is counted.
#pragma once

#include <grpcpp/server_context.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

#include "core/checkpoint.h"
#include "server/call.h"
#include "server/scheduler.h"
#include "server/watch/metrics.h"

namespace dtn::server {

class Gate {
 public:
  using Work = std::function<void(const Call&)>;

  // Holds a turn for the calling thread, and pauses it at its checkpoints.
  class Turn {
   public:
    Turn(Gate& gate, const Call& call, int lane, bool can_restart);
    ~Turn() { *call_.seconds_waited += place_.seconds_waited(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    const Call& call_;
    Scheduler::Turn place_;
    Supervision supervision_;
  };

  // Calls that must wait give up their work if the process holds more than `most_resident_bytes`.
  Gate(Call parts, std::size_t most_resident_bytes);

  grpc::Status serve(const grpc::ServerContext& context, const Metrics::Meter& meter,
                     const Work& work) const;
  // Each open stream holds a thread, so their count is limited.
  grpc::Status serve_stream(grpc::ServerContext& context, const Metrics::Meter& meter,
                            const Work& work);
  // Runs `work` in turn with other calls, and from its start again if it is deferred.
  void take_turns(const Call& call, const std::function<void()>& work);
  // A stream could outlast any grace period, so this ends them, for their clients to retry.
  void close_streams();

 private:
  const Call parts_;
  Scheduler scheduler_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::condition_variable stream_ended_;
  std::set<grpc::ServerContext*> streams_;
};

}  // namespace dtn::server
