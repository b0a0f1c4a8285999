// The boundary data of one query on a solid, and the answers for them.
#pragma once

#include "core/laplace/solid/samples.h"
#include "server/query/selection.h"
#include "server/query/sites.h"

namespace dtn::server {

// Refers to the call and the message.
class SolidBatch {
 public:
  // Throws for bad data, but not yet if the operator is untrained.
  SolidBatch(const Call& call, const v1::BoundaryData& message, const OperatorSpec& spec);

  Index cases() const { return expressions_.empty() ? values_.cols() : std::ssize(expressions_); }
  // For each list of directions, which is empty for the values. Runs the refinement loop, and so
  // throws unless the answers are accurate enough. A network gives only what it was trained for.
  std::vector<Answer> answers(Selection& selection, std::span<const Position> points,
                              std::span<const std::vector<Position>> directions) const;

 private:
  std::shared_ptr<const SurfaceSpline> spline_for(const LoadedSolid& loaded) const;

  const Call& call_;
  const v1::BoundaryData& message_;
  std::vector<Expression> expressions_;
  Matrix values_;
};

}  // namespace dtn::server
