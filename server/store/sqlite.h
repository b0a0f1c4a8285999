// The SQLite database in a data folder. Several servers on one machine may share it.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/database.h"

namespace dtn::server {

// Creates the folder and the database if need be.
std::unique_ptr<Database> open_sqlite(const std::filesystem::path& folder);

}  // namespace dtn::server
