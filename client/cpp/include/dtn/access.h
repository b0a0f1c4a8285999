// How a client proves who it is, and checks who the server is.
#pragma once

#include <string>

namespace dtn::client {

struct Access {
  // The server's bearer token, or a file that holds it, which wins.
  std::string token;
  std::string token_file;
  // Encrypts, and trusts the system's authorities. Any of the next three implies it.
  bool tls = false;
  // PEM files: the authority to trust instead, and the client's own certificate and key.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  // Lets the token travel unencrypted to another machine.
  bool plaintext = false;
};

}  // namespace dtn::client
