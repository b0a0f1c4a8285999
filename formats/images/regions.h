// Regions of pixels, and the contours around them. Pixels that share only a corner are not joined,
// since no current passes there.
#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace dtn::formats {

template <typename Value>
using Grid = Eigen::Array<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
// Its row and its column.
using Pixel = Eigen::Vector2i;

// The value of what is no part of the body.
inline constexpr int kOutside = -1;
// Pixels that are put around an image, so that no search leaves the grid.
inline constexpr int kMargin = 10;

template <typename Value>
Grid<Value> with_margin(const Grid<Value>& image, Value outside) {
  Grid<Value> all =
      Grid<Value>::Constant(image.rows() + 2 * kMargin, image.cols() + 2 * kMargin, outside);
  all.block(kMargin, kMargin, image.rows(), image.cols()) = image;
  return all;
}

struct Region {
  int value = 0;
  int area = 0;
  Pixel first;  // Row by row.
  Pixel low;
  Pixel high;
};

// The largest sets of joined pixels that have one value.
struct Regions {
  // A region of fewer than `least_area` pixels is a speck, and goes to those around it. `path` is
  // for messages.
  Regions(Grid<int> values, int least_area, const std::string& path);

  int number_at(const Pixel& pixel) const { return numbers(pixel[0], pixel[1]); }

  std::vector<Region> list;
  Grid<int> numbers;
};

// The side that two pixels share.
struct Crack {
  Pixel inside;
  Pixel outside;
};
using Contour = std::vector<Crack>;

// Some of the pixels in a rectangle, and none on its rim.
struct Patch {
  // One region, with this much room around it.
  Patch(const Regions& regions, int number, int room = 1);

  bool has(const Pixel& pixel) const { return marks(pixel[0] - corner[0], pixel[1] - corner[1]); }

  Pixel corner;
  Grid<bool> marks;
};

// For joined pixels, the outline and then the holes.
std::vector<Contour> contours_of(const Patch& patch);
int area_within(const Contour& outline);
bool encloses(const Contour& contour, const Pixel& pixel);

}  // namespace dtn::formats
