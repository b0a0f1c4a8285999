// The field of many sources at targets that lie close together. The charges that are far from all
// of them share one Taylor series, which is exact to rounding.
#pragma once

#include "core/geometry/clusters.h"
#include "core/laplace/sources.h"

namespace dtn {

// Both have a row for each target, and a column for each column of `strengths`.
Matrix field_of_charges(std::span<const Point> charges, double scale, const MatrixView& strengths,
                        const Targets& targets);
// `sources.rows(targets)` times the strengths.
Matrix field_of_sources(const Sources& sources, const MatrixView& strengths,
                        const Targets& targets);

}  // namespace dtn
