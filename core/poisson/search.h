// Looks between the samples of a source for what they miss, such as a small disk or a thin ridge.
// Interval arithmetic clears most of the area at once, and leads down to the rest.
#pragma once

#include <vector>

#include "core/data/expression.h"
#include "core/poisson/polynomial.h"

namespace dtn {

// The source at a corner of a box in which it may not be smooth.
struct Sighting {
  Point point;
  double width = 0;  // Of the box.
  double value = 0;
};

struct SearchLimits {
  double spacing = 0;  // Of the samples that the caller has.
  // A feature is of no interest if its height is below `height`, or below `height * reach / width`.
  double height = 0;
  double reach = 0;
};

// Sightings lie inside the domain, and have finite values.
std::vector<Sighting> search_source(const Domain& domain, const Expression& source,
                                    const Frame& frame, const SearchLimits& limits);

}  // namespace dtn
