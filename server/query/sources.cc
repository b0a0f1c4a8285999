#include "server/query/sources.h"

#include "core/poisson/formula_source.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/query/batch.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {

SourceBatch::SourceBatch(const Call& call, const v1::SourceData& message, const Recipe& recipe)
    : call_(call),
      region_(call.cache.get("region " + recipe.domain_id,
                             [&] { return std::make_shared<Region>(recipe.domain); })),
      expressions_(read_expressions(message.expressions())) {
  if (expressions_.empty() != message.has_values() ||
      message.has_values() != message.has_sample_points()) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "source needs either expressions, or values and sample_points");
  }
  std::string owner = recipe.domain_id;
  if (message.has_values()) {
    owner += content_hash(message.sample_points().SerializeAsString());
    samples_ = call.cache.get("source samples " + owner, [&] {
      return std::make_shared<SourceSamples>(
          region_, read_points(message.sample_points(), "source samples", kMaxSourceSamples));
    });
    values_ = read_columns(message.values(), "the source's values");
    require_within(values_.cols(), kMaxSourceCases, "sources");
    if (values_.rows() != samples_->count()) {
      throw ApiError(v1::REASON_BAD_DATA,
                     "each source has {} values, but there are {} sample points", values_.rows(),
                     samples_->count());
    }
    for (const auto column : values_.colwise()) samples_->validate(column);
  }
  stencils_ = Memo(call.cache, "stencil " + owner);
}

void SourceBatch::require_finite() const {
  tabulate(expressions_, region_->domain(), region_->lattice().points);
}

Lifting SourceBatch::lift(Index of_case, double tolerance) const {
  const Fitter fitter = samples_ ? samples_->fitter(values_.col(of_case), stencils_)
                                 : formula_fitter(*region_, expressions_[of_case], stencils_);
  return {*region_, fitter, tolerance, call_.checkpoint};
}

}  // namespace dtn::server
