// One page of text over HTTP, made anew for each visit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/net/token.h"

struct MHD_Daemon;

namespace dtn::server {

class WebPage {
 public:
  struct Content {
    std::string path;
    std::string type;
    std::function<std::string()> text;
    // The password of basic authentication, under any user name.
    std::optional<Token> token;
  };

  // Listens at HOST:PORT, over IPv4, until it is destroyed.
  WebPage(const std::string& address, Content content);
  WebPage(const WebPage&) = delete;
  WebPage& operator=(const WebPage&) = delete;

  int port() const;

 private:
  Content content_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace dtn::server
