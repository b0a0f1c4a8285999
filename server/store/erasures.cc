#include "server/store/erasures.h"

namespace dtn::server {
namespace {

constexpr std::int64_t kKept = 1000;

}  // namespace

Erasures::Erasures(Database& database)
    : database_(database),
      seen_(std::stoll(database.read("SELECT coalesce(max(number), 0) FROM erasures", {})[0][0])) {}

void Erasures::record(Connection& connection, const std::string& domain_id) {
  connection.run("INSERT INTO erasures SELECT coalesce(max(number), 0) + 1, $1 FROM erasures",
                 {domain_id});
  connection.run("DELETE FROM erasures WHERE number <= (SELECT max(number) FROM erasures) - $1",
                 {kKept});
}

std::vector<std::string> Erasures::news() {
  std::vector<std::string> domains;
  for (const Row& row : database_.read(
           "SELECT number, domain FROM erasures WHERE number > $1 ORDER BY number", {seen_})) {
    const std::int64_t number = std::stoll(row[0]);
    const bool missed_some = number > seen_ + 1;
    domains.push_back(missed_some ? "" : row[1]);
    seen_ = number;
  }
  return domains;
}

}  // namespace dtn::server
