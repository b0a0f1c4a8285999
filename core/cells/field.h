// Reads solutions at points.
#pragma once

#include "core/cells/adaptation.h"
#include "core/geometry/body.h"

namespace dtn {

struct FieldQuery {
  const Body& body;
  const Matrix& patterns;  // Each column combines the solutions.
  // For each pattern, the error that a value has from afar.
  Vector remote_errors;
  std::span<const Position> points;
  std::span<const Position> directions;  // If given, the derivative along each.
  // The inclusion that a point is in, or -1. By default there are none.
  std::function<int(const Position&)> inclusion_at;
};

// The values and their errors, with a row for each point and a column for each pattern.
std::pair<ComplexMatrix, Matrix> read_field(const Approximation& approximation,
                                            const FieldQuery& query);

}  // namespace dtn
