// The operator of the boundary engine for EIT.

#include "core/eit/boundary/training.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/methods/loaded.h"
#include "server/methods/stored.h"
#include "server/wire/options.h"
#include "server/wire/report.h"
#include "server/wire/setup.h"

namespace dtn::server {
namespace {

void require_together(bool together) {
  if (!together)
    throw ApiError(v1::REASON_BAD_OPTIONS, "electrodes and METHOD_ELECTRODES go together");
}

void fill_in_electrodes(v1::TrainingOptions& options, int /*dimension*/) {
  require_together(!options.electrodes().empty());
  if (options.electrode_parts() == 0) options.set_electrode_parts(1);
  require_range("the count of parts of an electrode", options.electrode_parts(), 1, 16);
}

void clear_electrodes(v1::TrainingOptions& options) {
  require_together(options.electrode_parts() == 0);
}

constexpr Settings kElectrodeSettings{fill_in_electrodes, clear_electrodes};

std::vector<Footprint> footprints(const OperatorSpec& spec) {
  return read_electrodes(*spec.domain, spec.options.electrodes()).footprints;
}

TrainingResult run_electrodes(const OperatorSpec& spec, const Tell& tell) {
  const TrainedElectrodes trained =
      train_electrodes(spec.domain, footprints(spec), spec.options.electrode_parts(), spec.nodes,
                       read_resolution(spec.options).details,
                       read_train_options(spec.options).tolerance, telling(tell));
  return {.report = write_report(trained.report, trained.op->model().sources.size()),
          .model = encode_model(trained.op->model(), {}),
          .loaded = std::make_shared<LoadedElectrodes>(trained.op)};
}

std::shared_ptr<Loaded> load_electrodes(const OperatorSpec& spec, const std::string& model) {
  const std::vector<Footprint> electrodes = footprints(spec);
  const auto [nodes, parts, details] = read_resolution(spec.options);
  return std::make_shared<LoadedElectrodes>(std::make_shared<ElectrodeOperator>(Insulation(
      std::make_shared<ElectrodeLayer>(spec.domain, electrodes,
                                       cut_electrodes(*spec.domain, electrodes, parts, details)),
      decode_model(model, insulated_boundary()).first)));
}

}  // namespace

const Settings kElectrodeList{
    [](v1::TrainingOptions& /*options*/, int /*dimension*/) {},
    [](v1::TrainingOptions& options) { require_together(options.electrodes().empty()); }};

const Method kElectrodesMethod{.settings = {&kElectrodeList, &kElectrodeSettings},
                               .answers = {Query::kEit},
                               .refusal = "an operator with electrodes answers only EIT queries",
                               .validate = [](const OperatorSpec& spec) { footprints(spec); },
                               .train = run_electrodes,
                               .load = load_electrodes};

}  // namespace dtn::server
