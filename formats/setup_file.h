// EIT setup files: a domain in JSON, with electrodes and materials; or an EIDORS model.
#pragma once

#include <string>

#include "dtn/v1/setup.pb.h"
#include "formats/folder.h"

namespace dtn::formats {

v1::RegisterSetupRequest read_setup_file(const Folder& folder, const std::string& path,
                                         bool smooth);

}  // namespace dtn::formats
