// Turns regions of several materials into a background and inclusions, each painted over those
// before it.
#pragma once

#include <vector>

#include "formats/images/tracing.h"

namespace dtn::formats {

struct Organ {
  int material = 0;
  Contour outline;
};

struct Painting {
  int background = 0;         // The material along most of the body's outline.
  std::vector<Organ> organs;  // The largest first.
};

// The regions' values are their materials, and `body` is the outline of them all. An organ reaches
// a little way under those that it touches, and out of the body, so that no sliver opens between
// curves that are smoothed one by one.
Painting paint(const Tracing& materials, const Contour& body);

}  // namespace dtn::formats
