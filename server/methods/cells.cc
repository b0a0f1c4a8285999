// The operator of the cell engine.

#include "core/eit/cells/plane_cells.h"
#include "core/eit/cells/solid_cells.h"
#include "core/error.h"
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
  if (options.partition_case() != v1::TrainingOptions::PARTITION_NOT_SET || options.layers() != 0 ||
      options.rim_layers() != 0)
    throw ApiError(v1::REASON_BAD_OPTIONS, "pixels, a mesh and layers need METHOD_CELLS");
}

constexpr Settings kPartitionSettings{[](v1::TrainingOptions& /*options*/, int /*dimension*/) {},
                                      clear_partition};

const Partition* partition_in(const std::shared_ptr<Covering>& covering) {
  return covering ? &covering->partition : nullptr;
}

// A trigonometric matrix needs no electrodes.
std::shared_ptr<const CellGeometry> geometry_of(const OperatorSpec& spec,
                                                const Partition* partition) {
  require_range("the count of layers at a rim", spec.options.rim_layers(), 0,
                spec.domain ? 0 : kMostRimLayers);
  PlacedElectrodes placed;
  if (!spec.options.electrodes().empty())
    placed = read_electrodes(*spec.body, spec.options.electrodes());
  if (spec.domain) return std::make_shared<PlaneCells>(spec.domain, std::move(placed.footprints));
  return std::make_shared<SolidCells>(std::dynamic_pointer_cast<const Solid>(spec.body),
                                      std::move(placed.pads), partition, spec.options.rim_layers());
}

void validate_cells(const OperatorSpec& spec) {
  geometry_of(spec, partition_in(read_covering(*spec.body, spec.options)));
}

TrainingResult run_cells(const OperatorSpec& spec, const Tell& /*tell*/) {
  const auto covering = read_covering(*spec.body, spec.options);
  const TrainedCells trained =
      train_cells(geometry_of(spec, partition_in(covering)), partition_in(covering),
                  read_train_options(spec.options).tolerance);
  return {.report = write_report(trained.report, trained.unknowns),
          .model = encode_grid(trained.grid, trained.degree)};
}

std::shared_ptr<Loaded> load_cells(const OperatorSpec& spec, const std::string& model) {
  auto [grid, degree] = decode_grid(model);
  const auto covering = spec.domain ? nullptr : read_covering(*spec.body, spec.options);
  return std::make_shared<LoadedCells>(std::make_shared<CellOperator>(
      geometry_of(spec, partition_in(covering)), std::move(grid), degree));
}

}  // namespace

const Method kCellsMethod{.settings = {&kElectrodeList, &kPartitionSettings},
                          .answers = {Query::kEit},
                          .refusal = "an operator of cells answers only EIT queries",
                          .on_solids = &kCellsMethod,
                          .validate = validate_cells,
                          .train = run_cells,
                          .load = load_cells};

}  // namespace dtn::server
