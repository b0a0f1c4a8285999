// Domain files: a table of points, or JSON with an outline and holes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/cli/files/json_node.h"
#include "dtn/v1/domain.pb.h"

namespace dtn::cli {

// With `smooth`, every polygon becomes a traced spline.
v1::Shape read_shape_file(const std::string& path, bool smooth);

// From the keys "outer" and "holes".
v1::Shape read_shape(const JsonNode& root, bool smooth);
v1::Point read_point(const JsonNode& node);
// A list, or the name of a table.
std::vector<v1::Point> read_point_list(const JsonNode& node);
// An object with one key that names the curve's kind, and any of `other_keys`.
v1::Curve read_curve(const JsonNode& node, bool smooth,
                     std::vector<std::string_view> other_keys = {});

}  // namespace dtn::cli
