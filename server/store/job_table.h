// The job queue. Safe to share between threads and servers.
//
//             claim             succeed
//    queued ---------> running ---------> succeeded
//      |  ^ <---------  |   |    fail
//      |  |  release    |   +-----------> failed ----+
//      |  |             | cancel                     |
//      +--|-------------+---------------> cancelled -+
//         +------------------------------------------+ enqueue
//
// A running job is leased. If its lease runs out, any server may claim it, and from then on the
// old lease can change nothing. A job that only queries asked for is cancelled a while after it is
// abandoned, unless it is kept.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "dtn/v1/training.pb.h"
#include "server/store/database.h"
#include "server/store/rows.h"

namespace dtn::server {

// What a job is to train.
struct Order {
  std::string domain_id;
  v1::TrainingOptions options;
};

enum class Asker : std::uint8_t { kTrain, kQuery };

// Which of the jobs that wait is claimed.
struct Choice {
  int lane = 0;
  bool newest = false;
  int last_attempt = std::numeric_limits<int>::max();
  std::string id;  // If set, only this one.
};

struct Lease {
  std::string job_id;
  std::int64_t token = 0;
  // Counts this one, and those before it that ended with their server's death.
  int attempt = 1;
  std::chrono::milliseconds waited{0};
};

class JobTable {
 public:
  using Duration = std::chrono::milliseconds;

  explicit JobTable(Database& database) : database_(database) {}

  // Only notes the asker if the job is queued or running. Throws if the queue is full.
  void enqueue(const std::string& id, const Order& order, Asker asker = Asker::kTrain);
  void cancel(const std::string& id);
  // These three take no lock unless there is something to change.
  void abandon(const std::string& id, Duration grace);
  void keep(const std::string& id);
  void cancel_abandoned();
  // These two throw if there is no such job.
  v1::Job get(const std::string& id) const;
  Order order(const std::string& id) const;
  std::vector<v1::Job> list(const Page& page) const;
  std::int64_t count(std::string_view state) const;

  // The scheduler's lanes in which jobs wait, in order.
  std::vector<int> waiting_lanes() const;
  std::optional<Lease> claim(Duration duration, const Choice& choice = {});
  bool is_held(const Lease& lease) const;
  // Each of these returns false, and does nothing, if the lease has been lost.
  bool renew(const Lease& lease, Duration duration, const v1::Progress& progress);
  bool succeed(const Lease& lease, const v1::TrainingReport& report, const std::string& model);
  bool fail(const Lease& lease, const v1::Status& error);
  bool release(const Lease& lease, int lane = 0);

 private:
  bool any(const std::string& condition, Parameters parameters) const;

  Database& database_;
};

}  // namespace dtn::server
