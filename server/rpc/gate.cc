#include "server/rpc/gate.h"

#include <absl/cleanup/cleanup.h>

#include "server/api_error.h"
#include "server/limits.h"

namespace dtn::server {

grpc::Status Gate::serve(const grpc::ServerContext& context, const Work& work) const {
  Call call = parts_;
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

grpc::Status Gate::serve_stream(const grpc::ServerContext& context, const Work& work) {
  const int open = ++streams_;
  const absl::Cleanup release = [this] { --streams_; };
  return serve(context, [&](Call call) {
    if (open > kMaxStreams)
      throw ApiError(v1::REASON_UNAVAILABLE, "the server has its limit of {} open streams",
                     kMaxStreams);
    call.checkpoint = [this, caller_present = call.checkpoint] {
      if (closing_) throw ApiError(v1::REASON_UNAVAILABLE, "the server is stopping");
      caller_present();
    };
    work(call);
  });
}

}  // namespace dtn::server
