// Label images: a number or a colour for each tissue, and a conductivity for each of those.
#pragma once

#include "dtn/v1/setup.pb.h"
#include "formats/json_node.h"

namespace dtn::formats {

// From an object with "labels" and "values". Sets the background and the inclusions, and returns
// the shape of all that has a value. Label 0 needs none, unless the setup `has_outline` of its own.
v1::Shape read_labels(const Folder& folder, const JsonNode& node, bool has_outline,
                      v1::Medium& medium);

}  // namespace dtn::formats
