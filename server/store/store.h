// All that outlives a server.
#pragma once

#include <memory>

#include "server/store/database.h"
#include "server/store/domain_table.h"
#include "server/store/health.h"
#include "server/store/job_table.h"
#include "server/store/operator_table.h"
#include "server/store/provisional_table.h"
#include "server/store/schema.h"
#include "server/store/setup_table.h"

namespace dtn::server {

struct Store {
  explicit Store(std::unique_ptr<Database> opened) : database(migrated(std::move(opened))) {}

  std::unique_ptr<Database> database;
  DomainTable domains{*database};
  SetupTable setups{*database};
  JobTable jobs{*database};
  OperatorTable operators{*database};
  ProvisionalTable provisional{*database};
  Health health{*database};
};

}  // namespace dtn::server
