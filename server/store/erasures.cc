#include "server/store/erasures.h"

namespace dtn::server {
namespace {

constexpr std::int64_t kKept = 1000;

}  // namespace

Erasures::Erasures(Database& database)
    : database_(database),
      seen_(std::stoll(database.read("SELECT coalesce(max(number), 0) FROM erasures", {})[0][0])) {}

void Erasures::record(Connection& connection, const Erasure& erasure) {
  connection.run("INSERT INTO erasures SELECT coalesce(max(number), 0) + 1, $1, $2 FROM erasures",
                 {erasure.domain_id, erasure.operator_id});
  connection.run("DELETE FROM erasures WHERE number <= (SELECT max(number) FROM erasures) - $1",
                 {kKept});
}

std::vector<Erasure> Erasures::news() {
  std::vector<Erasure> erasures;
  for (const Row& row : database_.read(
           "SELECT number, domain, operator_id FROM erasures WHERE number > $1 ORDER BY number",
           {seen_})) {
    const std::int64_t number = std::stoll(row[0]);
    const bool missed_some = number > seen_ + 1;
    erasures.push_back(missed_some ? Erasure() : Erasure{row[1], row[2]});
    seen_ = number;
  }
  return erasures;
}

}  // namespace dtn::server
