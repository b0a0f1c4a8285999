// An EIDORS fwd_model in a MAT file, as a setup.
#pragma once

#include "dtn/v1/setup.pb.h"
#include "formats/folder.h"

namespace dtn::formats {

// "FILE:NAME" picks one of several. If it is part of an image, that gives its conductivities.
v1::RegisterSetupRequest read_eidors_model(const Folder& folder, const std::string& argument);

bool holds_eidors_model(const Folder& folder, const std::string& argument);

}  // namespace dtn::formats
