// The server's log, on standard error. An entry is one line, whatever text it quotes.
#pragma once

#include <cstdint>

namespace dtn::server {

enum class LogFormat : std::uint8_t { kText, kJson };

// Takes over gRPC's own log as well.
void start_logging(LogFormat format, bool warnings_only);

}  // namespace dtn::server
