// A plot with axes, and its PNG.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/files/colours.h"
#include "dtn/matrix.h"

namespace dtn::cli {

struct Figure {
  struct Series {
    client::Matrix points;  // A row (x, y) for each.
    Colour colour;
    double line_width = 1.5;  // 0 for dots.
    std::string label;        // For the legend.
    // If given, dots are coloured by these.
    client::Matrix values;
    std::optional<double> dot_radius;
  };
  struct Note {
    double x = 0;
    double y = 0;
    std::string text;
    Colour colour = kBlack;
  };
  struct Facet {
    Eigen::Matrix<double, 3, 2> corners;
    Colour colour;
    double opacity = 1;
  };
  enum class Map : std::uint8_t { kSequential, kDiverging };

  std::string title;
  std::string x_label = "x";
  std::string y_label = "y";
  bool equal_scales = true;
  bool logarithmic = false;  // The y coordinates are then powers of ten.
  bool has_axes = true;
  // Painted in this order, under the series.
  std::vector<Facet> facets;
  std::vector<Series> series;
  std::vector<Note> notes;

  // Points that the axes must reach.
  client::Matrix bounds;
  // Square pixels over the bounding square of those, with row 0 at the top. NaN is blank.
  client::Matrix image;
  Eigen::Index layer = 0;  // Which one of a solid's the image is.
  Map map = Map::kSequential;
  // If set, the values are -1, 0 and 1, and these are their names.
  std::vector<std::string> classes;
  // Further values that the scale of colours must reach.
  client::Matrix extremes;

  // Small plots in place of this one, with its scale of colours and the same bounds.
  std::vector<Figure> panels;
  // At most one: a low plot under this one.
  std::vector<Figure> below;

  // For a share of the scale, from 0 to 1.
  Colour colour_at(double share) const {
    return map == Map::kDiverging ? diverging_colour(share) : sequential_colour(share);
  }
};

// A figure's dots, and where its parts are among them.
struct Raster {
  struct Area {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;
  };

  struct Image {
    Area area;
    Eigen::Index side = 0;
    Eigen::Index layer = 0;
  };

  int width = 0;
  int height = 0;
  std::vector<std::uint32_t> dots;  // Row by row, as 0xRRGGBB in the low bytes.
  std::vector<Image> images;
  Area below;  // The extent of that plot's series.
  // The ends of the scale of colours.
  double low = 0;
  double high = 0;
};

Raster rasterise(const Figure& figure, double scale);
std::string as_png(const Figure& figure);

}  // namespace dtn::cli
