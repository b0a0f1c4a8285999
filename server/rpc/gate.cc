#include "server/rpc/gate.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "core/checkpoint.h"
#include "core/machine.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/store/retention.h"

namespace dtn::server {

using namespace std::chrono_literals;

Gate::Gate(Call parts, std::size_t most_resident_bytes)
    : parts_(std::move(parts)),
      scheduler_({.width = std::min(machine().cores, kMaxWorkers),
                  .first_lane = 2ms,
                  .most_resident_bytes = most_resident_bytes}) {}

Gate::Turn::Turn(Gate& gate, const Call& call, int lane, bool can_restart)
    : call_(call),
      place_(gate.scheduler_,
             {.lane = lane, .can_restart = can_restart, .require_wanted = call.require_caller}),
      supervision_(place_.supervisor()) {
  checkpoint();
}

void Gate::take_turns(const Call& call, const std::function<void()>& work) {
  for (int lane = 0;;) {
    try {
      const Turn turn(*this, call, lane, /*can_restart=*/true);
      return work();
    } catch (const Deferred& deferred) {
      lane = deferred.lane;
    }
  }
}

grpc::Status Gate::serve(const grpc::ServerContext& context, const Metrics::Meter& meter,
                         const Work& work) const {
  const Stopwatch stopwatch;
  double waited = 0;
  Holds holds(parts_.retention);
  Call call = parts_;
  call.holds = &holds;
  call.seconds_waited = &waited;
  call.deadline = context.deadline();
  call.require_caller = [&context] {
    if (context.IsCancelled()) throw ApiError(v1::REASON_CANCELLED, "the caller has gone");
  };
  grpc::Status outcome;
  try {
    work(call);
  } catch (const std::exception& error) {
    const v1::Status status = to_status(error);
    outcome = {static_cast<grpc::StatusCode>(status.code()), status.message(),
               status.SerializeAsString()};
  }
  meter(outcome.error_code(), waited, stopwatch.seconds() - waited);
  return outcome;
}

grpc::Status Gate::serve_stream(grpc::ServerContext& context, const Metrics::Meter& meter,
                                const Work& work) {
  std::unique_lock lock(mutex_);
  streams_.insert(&context);
  const bool too_many = streams_.size() > kMaxStreams;
  lock.unlock();
  const absl::Cleanup leave = [&] {
    lock.lock();
    streams_.erase(&context);
    stream_ended_.notify_all();
  };
  return serve(context, meter, [&](Call call) {
    if (too_many) {
      throw ApiError(v1::REASON_BUSY, "the server has its limit of {} open streams", kMaxStreams);
    }
    call.require_caller = [this, caller_present = call.require_caller] {
      if (closing_) throw ApiError(v1::REASON_UNAVAILABLE, "the server is stopping");
      caller_present();
    };
    if (closing_) call.require_caller();
    work(call);
  });
}

void Gate::close_streams() {
  closing_ = true;
  std::unique_lock lock(mutex_);
  stream_ended_.wait_for(lock, 1s, [this] { return streams_.empty(); });
  // These wait for their clients, and reach no checkpoint.
  for (grpc::ServerContext* stream : streams_) stream->TryCancel();
}

}  // namespace dtn::server
