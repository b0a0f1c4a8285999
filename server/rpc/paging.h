// Paged lists. A page token is the id of the last item on the page before.
#pragma once

#include <algorithm>

#include "server/api_error.h"
#include "server/store/store.h"

namespace dtn::server {

// Moves a page of `table` into `items`, and returns the next page's token.
template <typename Request, typename Table, typename Items>
std::string fill_page(const Request& request, const Store& store, const Table& table,
                      Items* items) {
  constexpr int kUsualSize = 100;
  constexpr int kLargestSize = 1000;
  if (request.page_size() < 0) {
    throw ApiError(v1::REASON_BAD_REQUEST, "page_size is {}; it cannot be negative",
                   request.page_size());
  }
  if (request.page_token().find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw ApiError(v1::REASON_BAD_REQUEST, "page_token {} did not come from this list",
                   in_quotes(request.page_token()));
  }
  const int size =
      request.page_size() == 0 ? kUsualSize : std::min(request.page_size(), kLargestSize);
  Page page{.after = request.page_token(), .size = size + 1};
  if constexpr (requires { request.domain(); }) {
    if (!request.domain().empty()) page.domain_id = store.domains.resolve(request.domain());
  }
  for (auto& item : table.list(page)) items->Add(std::move(item));
  if (items->size() <= size) return "";
  items->RemoveLast();
  const std::string& last = items->rbegin()->name();
  return last.substr(last.find('/') + 1);
}

}  // namespace dtn::server
