#include "server/store/rows.h"

#include <fmt/core.h>

#include "server/wire/names.h"

namespace dtn::server {

std::string sealed(const google::protobuf::Message& message) {
  const std::string bytes = message.SerializeAsString();
  return content_hash(bytes) + bytes;
}

std::optional<std::string_view> unsealed(std::string_view column) {
  static const std::size_t checksum_size = content_hash("").size();
  const std::string_view bytes = column.substr(std::min(checksum_size, column.size()));
  if (!column.starts_with(content_hash(bytes))) return std::nullopt;
  return bytes;
}

void mend(Connection& connection, std::string_view table, std::string_view column,
          const std::string& id, const std::string& content) {
  const Rows rows =
      connection.run(fmt::format("SELECT {} FROM {} WHERE id = $1", column, table), {id});
  if (rows.empty() || unsealed(rows[0][0])) return;
  connection.run(fmt::format("UPDATE {} SET {} = $2 WHERE id = $1", table, column),
                 {id, Bytes{content}});
}

}  // namespace dtn::server
