#pragma once

#include <grpcpp/server_builder.h>

namespace dtn::server {

// By default gRPC ends a thread after nearly every call, and starts one to wait for the next. On
// busy cores a new thread is slow to start, and no request is read until it has.
inline void keep_idle_threads(grpc::ServerBuilder& builder) {
  builder.SetSyncServerOption(grpc::ServerBuilder::MIN_POLLERS, 2);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 16);
}

}  // namespace dtn::server
