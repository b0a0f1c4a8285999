#include "dtn/error.h"

namespace dtn::client {

Error::Error(const v1::Status& status)
    : std::runtime_error(status.message()), code_(status.code()) {
  for (const google::protobuf::Any& detail : status.details()) detail.UnpackTo(&detail_);
}

}  // namespace dtn::client
