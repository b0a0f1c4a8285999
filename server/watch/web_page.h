// Pages of text over HTTP, made anew for each visit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/net/token.h"

struct MHD_Daemon;

namespace dtn::server {

struct WebPage {
  struct Content {
    std::string text;
    bool available = true;  // Otherwise the status is 503.
  };

  std::string path;
  std::string type;
  std::function<Content()> make;
  // The password of basic authentication, under any user name.
  std::optional<Token> token;
};

class WebSite {
 public:
  // Listens at HOST:PORT, over IPv4, until it is destroyed.
  WebSite(const std::string& address, std::vector<WebPage> pages);
  WebSite(const WebSite&) = delete;
  WebSite& operator=(const WebSite&) = delete;

  int port() const;

 private:
  std::vector<WebPage> pages_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace dtn::server
