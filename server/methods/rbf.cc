// The RBF network, which is trained on one Poisson problem.

#include "server/wire/rbf.h"

#include "core/error.h"
#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/methods/loaded.h"
#include "server/methods/stored.h"
#include "server/wire/report.h"

namespace dtn::server {
namespace {

constexpr int kMaxConditions = 1024;

void fill_in_rbf(v1::TrainingOptions& options, int /*dimension*/) {
  v1::RbfOptions& rbf = *options.mutable_rbf();
  require_within(rbf.conditions_size(), kMaxConditions, "conditions");
  if (!v1::RbfOptions::Basis_IsValid(rbf.basis())) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "there is no basis {}", static_cast<int>(rbf.basis()));
  }
  if (rbf.basis() == v1::RbfOptions::BASIS_UNSPECIFIED)
    rbf.set_basis(v1::RbfOptions::BASIS_GAUSSIAN);
  const RbfOptions settings = read_rbf_options(rbf);
  settings.validate();
  rbf.set_neurons(settings.neurons);
  rbf.mutable_trust_region()->set_iterations(settings.trust_region.iterations);
}

void clear_rbf(v1::TrainingOptions& options) {
  v1::RbfOptions& rbf = *options.mutable_rbf();
  if (rbf.trust_region().ByteSizeLong() == 0) rbf.clear_trust_region();
  if (rbf.ByteSizeLong() > 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "the settings of neurons and of the trust region need the solver rbf");
  }
  options.clear_rbf();
}

constexpr Settings kRbfSettings{fill_in_rbf, clear_rbf};

TrainingResult run_rbf(const OperatorSpec& spec, const Tell& tell) {
  const Stopwatch stopwatch;
  const RbfOptions options = read_rbf_options(spec.options.rbf());
  const TrainedRbf trained =
      train_rbf(Region(spec.domain), read_problem(*spec.domain, spec.options.rbf()), options,
                [&](const std::vector<double>& losses) {
                  tell(write_progress(losses, options.trust_region.iterations));
                });
  v1::TrainingReport report = write_report(trained, *spec.domain, stopwatch.seconds());
  const double tolerance =
      spec.options.has_tolerance() ? spec.options.tolerance() : kWorstAcceptable;
  const bool met =
      std::max(report.value_error(), report.flux_error() / kFluxAllowance) <= tolerance;
  if (!met && spec.options.has_tolerance()) {
    throw Error(Fault::kAccuracy,
                "the network reached {:.1e} for values and {:.1e} for flux, short of the tolerance "
                "{:g}. It is worst near {}; use "
                "more neurons or iterations, or the lifting",
                report.value_error(), report.flux_error(), tolerance,
                spec.domain->describe(trained.audit.worst_point));
  }
  report.set_stop(met ? v1::TrainingReport::STOP_TOLERANCE_MET
                      : v1::TrainingReport::STOP_TOLERANCE_MISSED);
  return {.report = report, .model = encode_rbf(trained.network)};
}

}  // namespace

const Method kRbfMethod{
    .settings = {&kRbfSettings},
    .answers = {Query::kTrainedPoissonProblem},
    .refusal = "an RBF network solves one Poisson problem, and answers no other query",
    .validate = [](const OperatorSpec& spec) { read_problem(*spec.domain, spec.options.rbf()); },
    .train = run_rbf,
    .load = [](const OperatorSpec& /*spec*/, const std::string& model) -> std::shared_ptr<Loaded> {
      return std::make_shared<LoadedRbf>(decode_rbf(model));
    }};

}  // namespace dtn::server
