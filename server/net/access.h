// Who may call the server, and whether their calls are encrypted.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace grpc {
class ServerCredentials;
}

namespace dtn::server {

// An empty path leaves its feature off. Certificates and keys are in PEM.
struct Access {
  std::filesystem::path token_file;
  std::filesystem::path certificate;
  std::filesystem::path key;
  // Callers must show a certificate that it has signed.
  std::filesystem::path client_authority;

  // Throws if these would let strangers in at that address.
  void require_enough_for(const std::string& address) const;
  std::shared_ptr<grpc::ServerCredentials> credentials() const;
};

}  // namespace dtn::server
