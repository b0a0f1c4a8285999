// A PostgreSQL database, which servers on any number of machines may share.
#pragma once

#include <memory>
#include <string>

#include "server/store/database.h"

namespace dtn::server {

// Takes a postgresql:// URL, and libpq's variables such as PGPASSWORD. No error repeats the
// password.
std::unique_ptr<Database> open_postgres(const std::string& url);

}  // namespace dtn::server
