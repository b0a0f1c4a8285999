// The link to one server, with the credentials for each call.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "dtn/access.h"

namespace dtn::client {

struct Channel {
  // Throws std::runtime_error if a file cannot be read, or the token would be exposed.
  Channel(const std::string& address, const Access& access);

  void sign(grpc::ClientContext& context) const;

  std::string token;
  std::shared_ptr<grpc::Channel> grpc;
};

}  // namespace dtn::client
