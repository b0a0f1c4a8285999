#include "client/cpp/channel.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>

namespace dtn::client {
namespace {

std::string content_of(const std::string& path) {
  if (path.empty()) return "";
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string content(std::istreambuf_iterator<char>(file), {});
  if (content.empty()) throw std::runtime_error(path + " is empty");
  return content;
}

std::string pem_in(const std::string& path) {
  std::string content = content_of(path);
  if (!path.empty() && content.find("-----BEGIN ") == std::string::npos)
    throw std::runtime_error(path + " is not a PEM file");
  return content;
}

std::string token_in(const Access& access) {
  const std::string given =
      access.token_file.empty() ? access.token : content_of(access.token_file);
  std::string token(absl::StripAsciiWhitespace(absl::StripPrefix(given, "\xEF\xBB\xBF")));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw std::runtime_error("the token must be ASCII characters without spaces");
  }
  return token;
}

bool is_local(const std::string& address) {
  return std::regex_match(address,
                          std::regex(R"(unix:.*|(localhost|127(\.\d{1,3}){3}|\[::1\]):\d+)"));
}

std::shared_ptr<grpc::ChannelCredentials> credentials(const std::string& address,
                                                      const Access& access, bool has_token) {
  if (access.tls_cert.empty() != access.tls_key.empty()) {
    throw std::runtime_error("a client certificate and its key must be given together");
  }
  if (access.tls || !access.tls_ca.empty() || !access.tls_cert.empty()) {
    return grpc::SslCredentials({.pem_root_certs = pem_in(access.tls_ca),
                                 .pem_private_key = pem_in(access.tls_key),
                                 .pem_cert_chain = pem_in(access.tls_cert)});
  }
  if (has_token && !access.plaintext && !is_local(address)) {
    throw std::runtime_error("the token would travel unencrypted to " + address +
                             "; turn on the option `tls`, or `plaintext` on a network you trust");
  }
  return grpc::InsecureChannelCredentials();
}

}  // namespace

Channel::Channel(const std::string& address, const Access& access) : token(token_in(access)) {
  // Never undone, or the last channel's end could wait 10 s for the poller of a large request.
  grpc_init();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Otherwise a call to a server that has frozen would wait for good.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A web proxy from the environment would be sent the user's data, even for localhost.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc =
      grpc::CreateCustomChannel(address, credentials(address, access, !token.empty()), arguments);
}

void Channel::sign(grpc::ClientContext& context) const {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

}  // namespace dtn::client
