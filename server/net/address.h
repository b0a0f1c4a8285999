// Addresses to listen on: HOST:PORT, or unix:PATH.
#pragma once

#include <netinet/in.h>

#include <string>

namespace dtn::server {

// Whether only this machine can reach it. Throws if it is malformed, or its host is unknown.
bool is_local(const std::string& address);

sockaddr_in ipv4_of(const std::string& address);

// Throws if any part of it is taken. gRPC would settle for some of a name's addresses, and would
// take over a live socket.
void require_free(const std::string& address);

}  // namespace dtn::server
