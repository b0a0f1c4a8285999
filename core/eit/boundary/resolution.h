// How fine an operator must be for the inclusions beside its boundary.
#pragma once

#include <vector>

#include "core/data/detail.h"
#include "core/eit/boundary/interfaces.h"
#include "core/laplace/collocation.h"

namespace dtn {

// For voltages, relative to the largest.
inline constexpr double kDefaultVoltageTolerance = 1e-6;

// A panel so near the boundary that its field there is finer than the sources.
struct ClosePanel {
  Index panel = 0;
  Index patch = 0;
  Detail detail;
  // Whether its field could even pass between the check points.
  bool unseen = false;
};

std::vector<ClosePanel> close_panels(const Interfaces& interfaces, const Domain& domain,
                                     const Collocation& collocation);

// What tells apart the operators for one geometry.
struct Resolution {
  int nodes = 0;
  int parts = 1;  // Of each electrode.
  std::vector<Detail> details;

  // Adds sources for the close panels and for the patch that is fitted worst: everywhere if that
  // takes few, since such an operator serves other inclusions too. False if it cannot.
  bool add_sources(const Domain& domain, std::span<const ClosePanel> close, const Patch& worst);
};

}  // namespace dtn
