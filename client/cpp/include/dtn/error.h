// The one exception that the client throws for a failed call or job.
#pragma once

#include <stdexcept>

#include "dtn/v1/error.pb.h"

namespace dtn::client {

class Error : public std::runtime_error {
 public:
  explicit Error(const v1::Status& status);

  // The canonical gRPC code.
  int code() const { return code_; }
  // REASON_UNSPECIFIED if the failure came from the transport, such as a deadline.
  v1::Reason reason() const { return detail_.reason(); }
  const v1::ErrorDetail& detail() const { return detail_; }

 private:
  int code_;
  v1::ErrorDetail detail_;
};

}  // namespace dtn::client
