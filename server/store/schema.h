// The store's tables, and the steps that bring an older store up to date.
#pragma once

#include <memory>

#include "server/store/database.h"

namespace dtn::server {

// Throws, and changes nothing, if the store was written by a newer release.
std::unique_ptr<Database> migrated(std::unique_ptr<Database> database);

}  // namespace dtn::server
