// Compresses the matrix between sources and boundary points, stretch by stretch. Seen from
// elsewhere, a few of a stretch's sources do the work of all, and a few of its points tell what
// reaches the others. A small problem is one stretch. See docs/theory.md#the-hierarchical-fit.
#pragma once

#include <functional>

#include "core/laplace/source_columns.h"
#include "core/numerics/hierarchy.h"

namespace dtn {

struct Disk {
  Point center;
  double radius = 0;
};

// The sources that a stretch keeps, which stand for all of its own outside a disk.
struct FarView {
  std::vector<Index> columns;
  Disk disk;
};

struct Stretches {
  Hierarchy matrix;
  std::vector<FarView> views;  // For each of its blocks.
  Vector sizes;                // About the length of each column.
};

struct CompressionTask {
  const SourceColumns& columns;
  // The rows. A derivative's direction must be about as long as the gap to the next point.
  Targets targets;
  // What stands in the constant's column.
  Vector first_column;
  double tolerance = 0;  // Relative to each column's size.
};

// `progress` hears the share that is done, and may throw to stop.
Stretches compress(const CompressionTask& task, const std::function<void(double)>& progress);

}  // namespace dtn
