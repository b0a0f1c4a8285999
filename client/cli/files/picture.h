// A plot with axes, and its PNG.
#pragma once

#include <cstdint>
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
  };
  struct Note {
    double x = 0;
    double y = 0;
    std::string text;
  };
  enum class Map : std::uint8_t { kSequential, kDiverging };

  std::string title;
  std::string x_label = "x";
  std::string y_label = "y";
  bool equal_scales = true;
  bool logarithmic = false;  // The y coordinates are then powers of ten.
  std::vector<Series> series;
  std::vector<Note> notes;

  // Square pixels over the bounding square of the first series, with row 0 at the top. NaN is
  // blank.
  client::Matrix image;
  Map map = Map::kSequential;
  // If set, the values are -1, 0 and 1, and these are their names.
  std::vector<std::string> classes;
};

std::string as_png(const Figure& figure);

}  // namespace dtn::cli
