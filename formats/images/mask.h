// Masks: images that tell what is inside from what is not.
#pragma once

#include <optional>
#include <string>

#include "formats/images/tracing.h"
#include "formats/table.h"

namespace dtn::formats {

// The numbers of a table that is an image. NaN becomes 0.
Grid<float> image_in(const Table& table);

// Nothing if it is a table of points.
std::optional<Tracing> read_mask_file(const Folder& folder, const std::string& path);
// From the name of such a file, or an object with the key "mask" and any of `other_keys`. Nothing
// for any other node.
std::optional<Tracing> read_mask(const Folder& folder, const JsonNode& node,
                                 std::vector<std::string_view> other_keys = {});

}  // namespace dtn::formats
