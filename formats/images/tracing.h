// Where an image lies in the plane, and so what curves its contours are.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dtn/v1/domain.pb.h"
#include "formats/images/regions.h"
#include "formats/json_node.h"

namespace dtn::formats {

// Row 0 is at the top, x runs to the right, and y runs up.
struct Layout {
  // From an object that may also have `other_keys`.
  static Layout read(const JsonNode& node, std::vector<std::string_view> other_keys);

  Eigen::Array2d pixel_size{1, 1};
  Eigen::Array2d origin{0, 0};  // The image's lower left corner.
  int least_area = 10;          // In pixels.
  // How far a curve may be from its contour, in pixels. By default, as far as pixels leave in
  // doubt.
  std::optional<double> tolerance;
};

// The regions of one image, in their place.
class Tracing {
 public:
  // `values` are kOutside beyond the body. If there is a `coverage`, it is the share of each pixel
  // that is inside, and puts contours between the pixels' sides.
  Tracing(std::string path, const Grid<int>& values, const Layout& layout,
          const Grid<float>& coverage = {});

  const std::string& path() const { return path_; }
  const Regions& regions() const { return regions_; }
  // The numbers of the regions that are not outside, the largest first. Throws if there is none.
  std::vector<int> pieces() const;
  // The largest piece. Throws if another is more than a stray mark.
  int body() const;

  // A traced spline, which the server smooths.
  v1::Curve curve(const Contour& contour) const;
  v1::Shape shape(int region) const;
  // As in "row 3, column 4", from 0.
  static std::string place_of(const Pixel& pixel);

 private:
  // Where the coverage is a half, from 0 at the inner pixel's centre to 1 at the outer one's.
  double crossing(const Crack& crack) const;

  std::string path_;
  Layout layout_;
  Regions regions_;
  Grid<float> coverage_;
};

}  // namespace dtn::formats
