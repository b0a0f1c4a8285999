#include "server/net/address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <netdb.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <memory>

#include "server/api_error.h"

namespace dtn::server {
namespace {

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

[[noreturn]] void refuse(const std::string& address, std::string_view cause) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", in_quotes(address), cause));
}

Resolved resolve(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  if (unsigned number = 0;
      colon == std::string::npos || !absl::SimpleAtoi(port, &number) || number > 65'535) {
    refuse(address, "give HOST:PORT, or unix:PATH");
  }
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found); error != 0) {
    refuse(address, gai_strerror(error));
  }
  return {found, freeaddrinfo};
}

bool is_loopback(const addrinfo& one) {
  if (one.ai_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(one.ai_addr)->sin6_addr);
  }
  const in_addr host = reinterpret_cast<const sockaddr_in*>(one.ai_addr)->sin_addr;
  return ntohl(host.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool is_taken(const addrinfo& one) {
  const int probe = socket(one.ai_family, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const bool taken = bind(probe, one.ai_addr, one.ai_addrlen) != 0 && errno == EADDRINUSE;
  close(probe);
  return taken;
}

// A file that is left from a server that died refuses connections.
bool is_live(std::string_view path) {
  sockaddr_un name{.sun_family = AF_UNIX};
  path.copy(name.sun_path, sizeof name.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const bool live =
      connect(probe, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 || errno == EAGAIN;
  close(probe);
  return live;
}

constexpr std::string_view kUnix = "unix:";
constexpr std::string_view kInUse = "the address is in use";

}  // namespace

bool is_local(const std::string& address) {
  if (address.starts_with(kUnix)) return true;
  const Resolved resolved = resolve(address);
  for (const addrinfo* one = resolved.get(); one != nullptr; one = one->ai_next) {
    if (!is_loopback(*one)) return false;
  }
  return true;
}

sockaddr_in ipv4_of(const std::string& address) {
  const Resolved resolved = resolve(address);
  for (const addrinfo* one = resolved.get(); one != nullptr; one = one->ai_next) {
    if (one->ai_family == AF_INET) return *reinterpret_cast<const sockaddr_in*>(one->ai_addr);
  }
  refuse(address, "its host has no IPv4 address");
}

void require_free(const std::string& address) {
  if (address.starts_with(kUnix)) {
    const std::string path = address.substr(kUnix.size());
    if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path))
      refuse(address, "a socket's path has 1 to 107 bytes");
    if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0)
      refuse(address, fmt::format("its folder: {}", std::strerror(errno)));
    if (is_live(path)) refuse(address, kInUse);
    return;
  }
  const Resolved resolved = resolve(address);
  for (const addrinfo* one = resolved.get(); one != nullptr; one = one->ai_next) {
    if (is_taken(*one)) refuse(address, kInUse);
  }
}

}  // namespace dtn::server
