#include "server/api_error.h"

#include <fmt/format.h>
#include <grpcpp/support/status_code_enum.h>
#include <spdlog/spdlog.h>

#include "core/error.h"
#include "formats/failure.h"

namespace dtn::server {
namespace {

v1::Reason reason_for(Fault fault) {
  switch (fault) {
    case Fault::kGeometry:
      return v1::REASON_BAD_GEOMETRY;
    case Fault::kExpression:
      return v1::REASON_BAD_EXPRESSION;
    case Fault::kData:
      return v1::REASON_BAD_DATA;
    case Fault::kPoint:
      return v1::REASON_BAD_POINT;
    case Fault::kOptions:
      return v1::REASON_BAD_OPTIONS;
    case Fault::kLimit:
      return v1::REASON_LIMIT_EXCEEDED;
    case Fault::kAccuracy:
      return v1::REASON_ACCURACY_NOT_REACHED;
    case Fault::kCancelled:
      return v1::REASON_CANCELLED;
  }
  return v1::REASON_INTERNAL;
}

grpc::StatusCode code_for(v1::Reason reason) {
  switch (reason) {
    case v1::REASON_LIMIT_EXCEEDED:
      return grpc::OUT_OF_RANGE;
    case v1::REASON_ACCURACY_NOT_REACHED:
    case v1::REASON_NOT_TRAINED:
    case v1::REASON_FINER_OPERATOR_NEEDED:
      return grpc::FAILED_PRECONDITION;
    case v1::REASON_NOT_FOUND:
      return grpc::NOT_FOUND;
    case v1::REASON_ALIAS_TAKEN:
      return grpc::ALREADY_EXISTS;
    case v1::REASON_CANCELLED:
      return grpc::CANCELLED;
    case v1::REASON_UNAVAILABLE:
      return grpc::UNAVAILABLE;
    case v1::REASON_STORE_FULL:
    case v1::REASON_BUSY:
      return grpc::RESOURCE_EXHAUSTED;
    case v1::REASON_INTERNAL:
      return grpc::INTERNAL;
    default:
      return grpc::INVALID_ARGUMENT;
  }
}

}  // namespace

v1::Status to_status(const std::exception& error) {
  v1::ErrorDetail detail;
  if (const auto* api = dynamic_cast<const ApiError*>(&error)) {
    detail = api->detail();
  } else if (const auto* core = dynamic_cast<const Error*>(&error)) {
    detail.set_reason(reason_for(core->fault()));
  } else if (dynamic_cast<const formats::Failure*>(&error) != nullptr) {
    detail.set_reason(v1::REASON_BAD_REQUEST);
  } else {
    detail.set_reason(v1::REASON_INTERNAL);
  }
  if (detail.reason() == v1::REASON_INTERNAL || detail.reason() == v1::REASON_STORE_FULL) {
    spdlog::error("{}", error.what());
  }
  v1::Status status;
  status.set_code(code_for(detail.reason()));
  status.set_message(error.what());
  status.add_details()->PackFrom(detail);
  return status;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 140;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

void require_within(std::int64_t count, std::int64_t limit, std::string_view what) {
  if (count > limit) {
    throw ApiError(v1::REASON_LIMIT_EXCEEDED, "the request has {} {}; the limit is {}", count, what,
                   limit);
  }
}

}  // namespace dtn::server
