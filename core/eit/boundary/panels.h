// Where the inclusions' outlines are cut into panels, and how many nodes each gets.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include <span>
#include <vector>

#include "core/eit/inclusions.h"

namespace dtn {

struct Panel {
  double begin = 0;
  double end = 0;
  int inclusion = 0;
  int order = 0;

  bool operator==(const Panel&) const = default;
};

// A first guess. Panels are shorter near `hot_spots`, where the field is singular.
std::vector<Panel> first_panels(const Inclusions& inclusions, std::span<const Point> hot_spots);

// Finer panels, aimed at this error. Empty if it is met, or the limit on nodes is reached. `shares`
// has a row for each panel: its part in each case's error.
std::vector<Panel> refined_panels(const Inclusions& inclusions, std::span<const Panel> panels,
                                  const Matrix& shares, double allowed);

bool ends_on_corner(const Inclusions& inclusions, const Panel& panel);

}  // namespace dtn
