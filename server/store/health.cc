#include "server/store/health.h"

#include <fmt/chrono.h>

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kProbeInterval(500);
constexpr std::chrono::seconds kLongestSilence(5);

}  // namespace

Health::Health(Database& database)
    : database_(database), probing_(kProbeInterval, "use the store", [this] { probe(); }) {}

std::string Health::complaint() const {
  if (std::string failure = database_.write_failure(); !failure.empty()) return failure;
  const std::scoped_lock lock(mutex_);
  if (complaint_.empty() && Clock::now() - last_answer_ > kLongestSilence)
    return fmt::format("the store has not answered for {}", kLongestSilence);
  return complaint_;
}

// A healthy store is only read, so that idle servers take no lock.
void Health::probe() {
  try {
    database_.read("SELECT max(version) FROM formats", {});
    if (!database_.write_failure().empty()) {
      database_.transact([](Connection& connection) {
        connection.run("INSERT INTO formats VALUES (0)", {});
        connection.run("DELETE FROM formats WHERE version = 0", {});
      });
      database_.set_write_failure({});
    }
  } catch (const std::exception& error) {
    record(error.what());
    throw;
  }
  record({});
}

void Health::record(std::string complaint) {
  const std::scoped_lock lock(mutex_);
  complaint_ = std::move(complaint);
  last_answer_ = Clock::now();
}

}  // namespace dtn::server
