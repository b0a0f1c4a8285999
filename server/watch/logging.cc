#include "server/watch/logging.h"

#include <absl/strings/escaping.h>
#include <grpc/support/log.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace dtn::server {
namespace {

class EscapedMessage : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(LogFormat format) : format_(format) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string message(entry.payload.begin(), entry.payload.end());
    line.append(format_ == LogFormat::kText
                    ? absl::Utf8SafeCEscape(message)
                    : nlohmann::json(message).dump(-1, ' ', /*ensure_ascii=*/true,
                                                   nlohmann::json::error_handler_t::replace));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(format_);
  }

 private:
  LogFormat format_;
};

}  // namespace

void start_logging(LogFormat format, bool warnings_only) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', format)
      .set_pattern(format == LogFormat::kText
                       ? "%Y-%m-%dT%T.%eZ %l: %*"
                       : R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%*})");
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("dtn", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_formatter(std::move(formatter));
  if (warnings_only) spdlog::set_level(spdlog::level::warn);
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
}

}  // namespace dtn::server
