// Failures as the API reports them. Every exception becomes a status here and nowhere else.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "dtn/v1/error.pb.h"

namespace dtn::server {

class ApiError : public std::runtime_error {
 public:
  template <typename... Args>
  ApiError(v1::Reason reason, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {
    detail_.set_reason(reason);
  }

  // Adds to the detail.
  ApiError with(const v1::ErrorDetail& more) && {
    detail_.MergeFrom(more);
    return std::move(*this);
  }

  const v1::ErrorDetail& detail() const { return detail_; }

 private:
  v1::ErrorDetail detail_;
};

v1::Status to_status(const std::exception& error);

// The user's text in quotes, shortened and escaped, so that it stays text in a message or a log.
std::string in_quotes(std::string_view text);

// Throws if `count` of `what` is more than `limit`.
void require_within(std::int64_t count, std::int64_t limit, std::string_view what);

}  // namespace dtn::server
