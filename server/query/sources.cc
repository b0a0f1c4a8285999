#include "server/query/sources.h"

#include "core/poisson/formula_source.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/query/batch.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {

SourceBatch::SourceBatch(const Call& call, const v1::SourceData& message, const OperatorSpec& spec)
    : call_(call),
      region_(call.cached(Key<Region>(spec.domain_id),
                          [&] { return std::make_shared<Region>(spec.domain); })),
      expressions_(read_expressions(message.expressions())),
      owner_(spec.domain_id) {
  if (expressions_.empty() != message.has_values() ||
      message.has_values() != message.has_sample_points()) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "source needs either expressions, or values and sample_points");
  }
  if (message.has_values()) {
    owner_ += content_hash(message.sample_points().SerializeAsString());
    samples_ = call.cached(Key<SourceSamples>(owner_), [&] {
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
}

void SourceBatch::require_finite() const {
  tabulate(expressions_, region_->domain(), region_->lattice().points);
}

Lifting SourceBatch::lift(Index of_case, double tolerance) const {
  const Stencils stencils = [this](const Frame& frame, Extent extent) {
    return call_.cached(Key<Stencil>(owner_, extent, extent == Extent::kTile ? frame : Frame()),
                        [&] {
                          return samples_ ? samples_->stencil(frame, extent)
                                          : formula_stencil(*region_, frame, extent);
                        });
  };
  const Fitter fitter = samples_ ? samples_->fitter(values_.col(of_case), stencils)
                                 : formula_fitter(*region_, expressions_[of_case], stencils);
  return {*region_, fitter, tolerance};
}

}  // namespace dtn::server
