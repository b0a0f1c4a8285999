#include "server/net/access.h"

#include <absl/strings/match.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include <algorithm>
#include <span>

#include "server/api_error.h"
#include "server/net/address.h"
#include "server/net/token.h"

namespace dtn::server {
namespace {

std::string text_of(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

void check_token(void* token, grpc_auth_context* /*context*/, const grpc_metadata* headers,
                 std::size_t count, grpc_process_auth_metadata_done_cb done, void* call) {
  const bool shown = std::ranges::any_of(std::span(headers, count), [&](const grpc_metadata& one) {
    constexpr const char* kScheme = "Bearer ";
    if (text_of(one.key) != "authorization") return false;
    const std::string value = text_of(one.value);
    return absl::StartsWithIgnoreCase(value, kScheme) &&
           static_cast<const Token*>(token)->matches(value.substr(std::strlen(kScheme)));
  });
  done(call, nullptr, 0, nullptr, 0, shown ? GRPC_STATUS_OK : GRPC_STATUS_UNAUTHENTICATED,
       shown ? nullptr : "this server needs its token, and the call had none or another");
}

// gRPC's C layer can check a token as the headers arrive, before it takes in a request, and for
// health and reflection too. The C++ layer offers that only with TLS.
class Credentials : public grpc::ServerCredentials {
 public:
  explicit Credentials(const Access& access)
      : core_(access.certificate.empty() ? grpc_insecure_server_credentials_create() : tls(access),
              grpc_server_credentials_release) {
    if (access.token_file.empty()) return;
    grpc_server_credentials_set_auth_metadata_processor(
        core_.get(), {.process = check_token,
                      .destroy = [](void* token) { delete static_cast<Token*>(token); },
                      .state = new Token(access.token_file)});
  }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  static grpc_server_credentials* tls(const Access& access) {
    const std::string key = file_content(access.key);
    const std::string chain = file_content(access.certificate);
    const bool mutual = !access.client_authority.empty();
    const std::string authority = mutual ? file_content(access.client_authority) : "";
    grpc_ssl_pem_key_cert_pair pair{.private_key = key.c_str(), .cert_chain = chain.c_str()};
    return grpc_ssl_server_credentials_create_ex(
        mutual ? authority.c_str() : nullptr, &pair, 1,
        mutual ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
               : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
        nullptr);
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), core_.get());
  }

  std::unique_ptr<grpc_server_credentials, void (*)(grpc_server_credentials*)> core_;
};

}  // namespace

void Access::require_enough_for(const std::string& address) const {
  if (certificate.empty() != key.empty() || (!client_authority.empty() && key.empty())) {
    throw std::runtime_error("TLS needs both --tls-cert and --tls-key");
  }
  if (is_local(address) || !token_file.empty() || !client_authority.empty()) return;
  throw std::runtime_error(
      fmt::format("other machines could reach {}; require a token with --token-file, or client "
                  "certificates with --tls-client-ca",
                  in_quotes(address)));
}

std::shared_ptr<grpc::ServerCredentials> Access::credentials() const {
  return std::make_shared<Credentials>(*this);
}

}  // namespace dtn::server
