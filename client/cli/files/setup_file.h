// EIT setup files: a domain in JSON, with electrodes and materials.
#pragma once

#include <string>

#include "dtn/v1/setup.pb.h"

namespace dtn::cli {

v1::RegisterSetupRequest read_setup_file(const std::string& path, bool smooth);

}  // namespace dtn::cli
