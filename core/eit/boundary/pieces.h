// Cuts electrodes into pieces on each of which the electrode basis resolves any current density.
#pragma once

#include <span>
#include <vector>

#include "core/data/detail.h"
#include "core/eit/electrodes.h"

namespace dtn {

// A detail's singularity is this many of its spacings from the boundary.
inline constexpr double kSpacingsPerDepth = 4;

struct ElectrodePiece {
  int electrode = 0;
  double begin = 0;
  double end = 0;
};

// Each electrode is cut at every vertex, wherever it bends much, and into `parts`. Pieces shrink
// towards whatever makes the field singular nearby: ends of electrodes, corners, and the details.
std::vector<ElectrodePiece> cut_electrodes(const Domain& domain,
                                           std::span<const Footprint> electrodes, int parts,
                                           std::span<const Detail> details);

}  // namespace dtn
