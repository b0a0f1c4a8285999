// Not prometheus-cpp's own server: its threads have a fixed stack of 100 kB, which the thread-local
// data of OpenBLAS and METIS nearly fill.
#include "server/watch/web_page.h"

#include <microhttpd.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/api_error.h"
#include "server/net/address.h"

namespace dtn::server {
namespace {

constexpr unsigned kIdleSeconds = 30;

bool is_admitted(MHD_Connection* connection, const std::optional<Token>& token) {
  if (!token) return true;
  char* password = nullptr;
  MHD_free(MHD_basic_auth_get_username_password(connection, &password));
  const std::unique_ptr<char, void (*)(void*)> owned(password, MHD_free);
  return owned && token->matches(owned.get());
}

MHD_Result reply(MHD_Connection* connection, unsigned status, const std::string& type = {},
                 std::string text = {}) {
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
      MHD_create_response_from_buffer(text.size(), text.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (status == MHD_HTTP_UNAUTHORIZED)
    return MHD_queue_basic_auth_fail_response(connection, "dtn", response.get());
  if (!type.empty())
    MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE, type.c_str());
  return MHD_queue_response(connection, status, response.get());
}

MHD_Result visit(void* context, MHD_Connection* connection, const char* path,
                 const char* /*method*/, const char* /*version*/, const char* /*upload*/,
                 std::size_t* /*upload_size*/, void** /*state*/) {
  const auto& pages = *static_cast<const std::vector<WebPage>*>(context);
  const auto page = std::ranges::find(pages, std::string_view(path), &WebPage::path);
  if (page == pages.end()) return reply(connection, MHD_HTTP_NOT_FOUND);
  try {
    if (!is_admitted(connection, page->token)) return reply(connection, MHD_HTTP_UNAUTHORIZED);
    auto [text, available] = page->make();
    return reply(connection, available ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, page->type,
                 std::move(text));
  } catch (const std::exception& error) {
    spdlog::error("cannot make the page {}: {}", page->path, error.what());
    return MHD_NO;
  }
}

}  // namespace

WebSite::WebSite(const std::string& address, std::vector<WebPage> pages)
    : pages_(std::move(pages)), daemon_(nullptr, MHD_stop_daemon) {
  sockaddr_in where = ipv4_of(address);
  daemon_.reset(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, ntohs(where.sin_port), nullptr,
                                 nullptr, visit, &pages_, MHD_OPTION_SOCK_ADDR, &where,
                                 MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END));
  if (!daemon_) throw std::runtime_error(fmt::format("cannot listen on {}", in_quotes(address)));
}

int WebSite::port() const {
  return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
}

}  // namespace dtn::server
