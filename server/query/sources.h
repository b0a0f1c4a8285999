// The source terms of one Poisson query. What does not depend on their values is kept in the cache.
#pragma once

#include <memory>
#include <vector>

#include "core/data/expression.h"
#include "core/poisson/sampled_source.h"
#include "dtn/v1/query.pb.h"
#include "server/call.h"
#include "server/store/catalog.h"

namespace dtn::server {

class SourceBatch {
 public:
  SourceBatch(const Call& call, const v1::SourceData& message, const OperatorSpec& spec);

  Index cases() const { return samples_ ? values_.cols() : std::ssize(expressions_); }
  // Empty if the sources are sampled.
  std::span<const Expression> expressions() const { return expressions_; }
  // Throws if an expression is not finite inside. Lifting would too, but only once there is an
  // operator.
  void require_finite() const;
  Lifting lift(Index of_case, double tolerance) const;

 private:
  const Call& call_;
  std::shared_ptr<const Region> region_;
  std::vector<Expression> expressions_;
  std::shared_ptr<const SourceSamples> samples_;
  Matrix values_;
  std::string owner_;  // Of the stencils: the domain, and any sample points.
};

}  // namespace dtn::server
