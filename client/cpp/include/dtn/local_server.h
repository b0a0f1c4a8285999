// A private dtn-server that lives no longer than this object, or this process.
#pragma once

#include <sys/types.h>

#include <string>

namespace dtn::client {

class LocalServer {
 public:
  // `program` is a path, or a name to look for on PATH. Throws std::runtime_error if it fails.
  explicit LocalServer(std::string program = "dtn-server");
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;
  ~LocalServer() { stop(); }

  const std::string& address() const { return address_; }

 private:
  void stop() const;

  pid_t process_ = 0;
  int lifeline_ = -1;  // The server stops when this closes.
  std::string address_;
};

}  // namespace dtn::client
