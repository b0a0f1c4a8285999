// Orders of elimination that make little fill. Each gives the rank of every node of a graph, which
// is a union of cliques.
#pragma once

#include "core/numerics/lists.h"

namespace dtn {

// By approximate minimum degree, which is quick, and as good as any in the plane.
std::vector<int> ranks_by_degree(const Lists& cliques, int nodes);
// By nested dissection, which needs several times less work in space.
std::vector<int> ranks_by_dissection(const Lists& cliques, int nodes);

}  // namespace dtn
