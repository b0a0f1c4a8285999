// What Linux says of this process's memory and processors.
#pragma once

#include <cstddef>

#include "core/machine.h"

namespace dtn::server {

// Narrowed to the limits of the process's control groups, of either version, which is how a
// container or a systemd unit is limited.
Machine within_cgroups(Machine whole);

std::size_t resident_bytes();

}  // namespace dtn::server
