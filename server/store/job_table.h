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
// old lease can change nothing.
#pragma once

#include <chrono>
#include <cstdint>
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

  // Does nothing if the job is queued, running or has succeeded. Throws if the queue is full.
  void enqueue(const std::string& id, const Order& order);
  void cancel(const std::string& id);
  // These two throw if there is no such job.
  v1::Job get(const std::string& id) const;
  Order order(const std::string& id) const;
  std::vector<v1::Job> list(const Page& page) const;
  std::int64_t count(std::string_view state) const;

  // The job that has waited longest, or the one with this id if that is not empty.
  std::optional<Lease> claim(Duration duration, const std::string& id = {});
  // Each of these returns false, and does nothing, if the lease has been lost.
  bool renew(const Lease& lease, Duration duration, const v1::Progress& progress);
  bool succeed(const Lease& lease, const v1::TrainingReport& report, const std::string& model);
  bool fail(const Lease& lease, const v1::Status& error);
  bool release(const Lease& lease);

 private:
  Database& database_;
};

}  // namespace dtn::server
