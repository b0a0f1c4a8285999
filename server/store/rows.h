// What the store's tables have in common: pages, and columns that hold messages and times.
#pragma once

#include <google/protobuf/util/time_util.h>

#include <optional>
#include <stdexcept>
#include <string>

#include "server/store/database.h"

namespace dtn::server {

// Up to `size` rows, in the order of their ids.
struct Page {
  std::string after;
  int size = 100;
  std::string domain_id;  // If set, only this domain's.
};

// A column holds a checksum, and then the message.
std::string sealed(const google::protobuf::Message& message);
// Null if the column is damaged.
std::optional<std::string_view> unsealed(std::string_view column);

// For what may be left out: empty if the column is damaged or NULL.
template <typename Message>
Message any_message_in(const std::string& column) {
  Message message;
  message.ParseFromString(std::string(unsealed(column).value_or("")));
  return message;
}

template <typename Message>
Message message_in(const std::string& column) {
  Message message;
  const std::optional<std::string_view> bytes = unsealed(column);
  if (!bytes || !message.ParseFromString(std::string(*bytes))) {
    throw std::runtime_error("the store holds a damaged " + message.GetTypeName() +
                             "; register or train it again");
  }
  return message;
}

// Rewrites a column of the row, if that is damaged. `table` and `column` are fixed text.
void mend(Connection& connection, std::string_view table, std::string_view column,
          const std::string& id, const std::string& content);

inline google::protobuf::Timestamp time_in(const std::string& column) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(std::stoll(column));
}

}  // namespace dtn::server
