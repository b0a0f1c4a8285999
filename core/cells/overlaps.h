// Finds a mesh's cells at a point, or under a cell of a partition. Refers to the space.
#pragma once

#include "core/cells/space.h"
#include "core/geometry/partition.h"

namespace dtn {

class Overlaps {
 public:
  explicit Overlaps(const Space& space);

  // For a point in the body, or as near it as its curved edges are to the true ones. It prefers a
  // cell of the inclusion that the point is in, which is -1 for none.
  std::pair<int, Barycentric> locate(const Position& point, int inclusion) const;
  // Calls `visit` with each cell under the target, and the part of its unit stiffness there. Of the
  // test functions, only their own energies are filled in.
  void for_each_under(const Partition& partition, Index target,
                      const std::function<void(int, const double*)>& visit) const;

 private:
  const Space& space_;
  SimplexRule rule_;
};

}  // namespace dtn
