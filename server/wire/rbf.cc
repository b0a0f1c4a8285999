#include "server/wire/rbf.h"

#include "server/api_error.h"
#include "server/wire/conditions.h"

namespace dtn::server {
namespace {

TrustRegionOptions read_trust_region(const v1::TrustRegionOptions& in) {
  TrustRegionOptions out;
  if (in.has_iterations()) out.iterations = in.iterations();
  if (in.has_radius()) out.radius = in.radius();
  if (in.has_least_radius()) out.least_radius = in.least_radius();
  if (in.has_least_loss()) out.least_loss = in.least_loss();
  if (in.has_accept_ratio()) out.accept_ratio = in.accept_ratio();
  if (in.has_grow_ratio()) out.grow_ratio = in.grow_ratio();
  if (in.has_shrink_factor()) out.shrink_factor = in.shrink_factor();
  if (in.has_grow_factor()) out.grow_factor = in.grow_factor();
  if (in.has_cg_tolerance()) out.cg_tolerance = in.cg_tolerance();
  if (in.has_cg_sweeps()) out.cg_sweeps = in.cg_sweeps();
  return out;
}

}  // namespace

RbfOptions read_rbf_options(const v1::RbfOptions& message) {
  RbfOptions options{.random_start = message.random_start(),
                     .seed = message.seed(),
                     .eliminate_weights = !message.train_weights(),
                     .trust_region = read_trust_region(message.trust_region())};
  if (message.basis() == v1::RbfOptions::BASIS_MULTIQUADRIC) options.basis = Basis::kMultiquadric;
  if (message.basis() == v1::RbfOptions::BASIS_INVERSE_MULTIQUADRIC)
    options.basis = Basis::kInverseMultiquadric;
  if (message.has_neurons()) options.neurons = message.neurons();
  if (message.has_margin()) options.margin = message.margin();
  if (message.has_width()) options.width = message.width();
  if (message.has_interior_samples()) options.interior_samples = message.interior_samples();
  if (message.has_boundary_samples()) options.boundary_samples = message.boundary_samples();
  if (message.has_penalty()) options.penalty = message.penalty();
  return options;
}

MixedProblem read_problem(const Domain& domain, const v1::RbfOptions& message) {
  if (message.source().empty())
    throw ApiError(v1::REASON_BAD_OPTIONS, "an RBF network needs a formula for its source");
  return {domain, message.source(), message.elsewhere(),
          Conditions(domain, read_conditions(message.conditions()))};
}

}  // namespace dtn::server
