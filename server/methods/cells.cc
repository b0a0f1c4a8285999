// The operator of the cell engine.

#include "server/api_error.h"
#include "server/methods/loaded.h"
#include "server/methods/stored.h"
#include "server/wire/conductivity.h"
#include "server/wire/options.h"
#include "server/wire/report.h"
#include "server/wire/setup.h"

namespace dtn::server {
namespace {

void clear_partition(v1::TrainingOptions& options) {
  if (options.partition_case() != v1::TrainingOptions::PARTITION_NOT_SET)
    throw ApiError(v1::REASON_BAD_OPTIONS, "pixels and a mesh need METHOD_CELLS");
}

constexpr Settings kPartitionSettings{[](v1::TrainingOptions& /*options*/) {}, clear_partition};

// A trigonometric matrix needs none.
std::vector<Footprint> any_electrodes(const OperatorSpec& spec) {
  if (spec.options.electrodes().empty()) return {};
  return read_electrodes(*spec.domain, spec.options.electrodes());
}

void validate_cells(const OperatorSpec& spec) {
  any_electrodes(spec);
  read_covering(*spec.domain, spec.options);
}

TrainingResult run_cells(const OperatorSpec& spec, const Tell& tell) {
  const auto covering = read_covering(*spec.domain, spec.options);
  const TrainedCells trained =
      train_cells(spec.domain, any_electrodes(spec), covering ? &covering->partition : nullptr,
                  read_train_options(spec.options).tolerance, [&] { tell({}); });
  return {.report = write_report(trained.report, trained.unknowns),
          .model = encode_grid(trained.grid, trained.degree)};
}

std::shared_ptr<Loaded> load_cells(const OperatorSpec& spec, const std::string& model) {
  auto [grid, degree] = decode_grid(model);
  return std::make_shared<LoadedCells>(
      std::make_shared<CellOperator>(spec.domain, any_electrodes(spec), std::move(grid), degree));
}

}  // namespace

const Method kCellsMethod{.settings = {&kElectrodeList, &kPartitionSettings},
                          .answers = {Query::kEit},
                          .refusal = "an operator of cells answers only EIT queries",
                          .validate = validate_cells,
                          .train = run_cells,
                          .load = load_cells};

}  // namespace dtn::server
