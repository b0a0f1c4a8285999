// Stored operators. A job adds its own as it succeeds. Safe to share between threads and servers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dtn/v1/training.pb.h"
#include "server/store/database.h"
#include "server/store/rows.h"

namespace dtn::server {

class OperatorTable {
 public:
  explicit OperatorTable(Database& database) : database_(database) {}

  // Within the transaction that ends its job.
  static void insert(Connection& connection, const std::string& id,
                     const v1::TrainingReport& report, const std::string& model);
  // These two leave out nodes, normals and weights, which follow from the domain and the options.
  std::optional<v1::Operator> find(const std::string& id) const;
  std::vector<v1::Operator> list(const Page& page) const;
  // The encoded model. One that fails its checksum is dropped, and its job is queued again.
  std::optional<std::string> load(const std::string& id);
  // With its job. False if there was none.
  bool erase(const std::string& id);

 private:
  Database& database_;
};

}  // namespace dtn::server
