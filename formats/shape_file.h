// Domain files: a table of points, a mask, a surface, or JSON with an outline and holes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dtn/v1/domain.pb.h"
#include "formats/folder.h"
#include "formats/json_node.h"
#include "formats/points.h"

namespace dtn::formats {

// With `smooth`, every polygon becomes a traced spline.
v1::Shape read_shape_file(const Folder& folder, const std::string& path, bool smooth);

inline bool is_solid(const v1::Shape& shape) { return shape.has_height() || shape.has_surface(); }

v1::Point read_point(const JsonNode& node, int axes = 2);

// Reads the curves and surfaces of one file, and the files that they name.
class ShapeReader {
 public:
  ShapeReader(const Folder& folder, bool smooth, LengthUnit unit = {})
      : folder_(folder), smooth_(smooth), unit_(std::move(unit)) {}

  // From the keys "outer", "holes" and "height".
  v1::Shape shape(const JsonNode& root);
  // From one curve, mask or surface.
  v1::Shape outline(const JsonNode& node);
  // An object with one key that names the curve's kind, and any of `other_keys`; or a polygon
  // alone.
  v1::Curve curve(const JsonNode& node, std::vector<std::string_view> other_keys = {});
  v1::Curve curve(const Table& vertices);
  // That one curve, or one for each piece of a mask.
  std::vector<v1::Curve> curves(const JsonNode& node,
                                const std::vector<std::string_view>& other_keys = {});
  // Likewise, if that key names a kind of surface.
  std::optional<v1::Surface> surface(const JsonNode& node,
                                     std::vector<std::string_view> other_keys = {});
  // A list, or the name of a table.
  std::vector<v1::Point> points(const JsonNode& node, int axes = 2);

 private:
  v1::Curve polygon(const JsonNode& node);
  v1::Curve spline(const JsonNode& node);
  v1::Curve smoothed(const v1::Curve& curve) const;

  const Folder& folder_;
  bool smooth_;
  LengthUnit unit_;
  Index pixels_ = 0;  // Of all the masks, since a small PNG file can hold a great many.
};

}  // namespace dtn::formats
