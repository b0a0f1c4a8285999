// What the store's tables have in common: pages, and columns that hold messages and times.
#pragma once

#include <google/protobuf/util/time_util.h>

#include <stdexcept>
#include <string>

namespace dtn::server {

// Up to `size` rows, in the order of their ids.
struct Page {
  std::string after;
  int size = 100;
  std::string domain_id;  // If set, only this domain's.
};

template <typename Message>
Message message_in(const std::string& column) {
  Message message;
  if (!message.ParseFromString(column)) {
    throw std::runtime_error("the store holds a damaged " + message.GetTypeName());
  }
  return message;
}

inline google::protobuf::Timestamp time_in(const std::string& column) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(std::stoll(column));
}

}  // namespace dtn::server
