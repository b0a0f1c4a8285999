#include "server/rpc/gate.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/store/retention.h"

namespace dtn::server {

using namespace std::chrono_literals;

// Enough that a few long calls do not hold up the short ones.
Gate::Gate(Call parts)
    : parts_(std::move(parts)),
      free_turns_(std::clamp(4 * static_cast<int>(std::thread::hardware_concurrency()), 8, 60)) {}

Gate::Turn::Turn(Gate& gate, const Call& call) : gate_(gate) {
  std::unique_lock lock(gate.mutex_);
  while (!gate.turn_ended_.wait_for(lock, 100ms, [&] { return gate.free_turns_ > 0; })) {
    call.checkpoint();
  }
  --gate.free_turns_;
}

Gate::Turn::~Turn() {
  const std::scoped_lock lock(gate_.mutex_);
  ++gate_.free_turns_;
  gate_.turn_ended_.notify_one();
}

grpc::Status Gate::run(const grpc::ServerContext& context, const Work& work) const {
  Holds holds(parts_.retention);
  Call call = parts_;
  call.holds = &holds;
  call.checkpoint = [&context] {
    if (context.IsCancelled()) throw ApiError(v1::REASON_CANCELLED, "the caller has gone");
  };
  try {
    work(call);
    return grpc::Status::OK;
  } catch (const std::exception& error) {
    const v1::Status status = to_status(error);
    return {static_cast<grpc::StatusCode>(status.code()), status.message(),
            status.SerializeAsString()};
  }
}

grpc::Status Gate::serve(const grpc::ServerContext& context, const Metrics::Meter& meter, Load load,
                         const Work& work) {
  const Stopwatch stopwatch;
  double waited = 0;
  grpc::Status status = run(context, [&](const Call& call) {
    std::optional<Turn> turn;
    if (load == Load::kComputes) turn.emplace(*this, call);
    waited = stopwatch.seconds();
    work(call);
  });
  meter(status.error_code(), waited, stopwatch.seconds() - waited);
  return status;
}

grpc::Status Gate::serve_stream(grpc::ServerContext& context, const Metrics::Meter& meter,
                                const Work& work) {
  const Stopwatch stopwatch;
  std::unique_lock lock(mutex_);
  streams_.insert(&context);
  const bool too_many = streams_.size() > kMaxStreams;
  lock.unlock();
  const absl::Cleanup leave = [&] {
    lock.lock();
    streams_.erase(&context);
    stream_ended_.notify_all();
  };
  grpc::Status status = run(context, [&](Call call) {
    if (too_many) {
      throw ApiError(v1::REASON_BUSY, "the server has its limit of {} open streams", kMaxStreams);
    }
    call.checkpoint = [this, caller_present = call.checkpoint] {
      if (closing_) throw ApiError(v1::REASON_UNAVAILABLE, "the server is stopping");
      caller_present();
    };
    call.checkpoint();
    work(call);
  });
  meter(status.error_code(), 0, stopwatch.seconds());
  return status;
}

void Gate::close_streams() {
  closing_ = true;
  std::unique_lock lock(mutex_);
  stream_ended_.wait_for(lock, 1s, [this] { return streams_.empty(); });
  // These wait for their clients, and reach no checkpoint.
  for (grpc::ServerContext* stream : streams_) stream->TryCancel();
}

}  // namespace dtn::server
