#include "server/query/trig.h"

#include "core/eit/accuracy.h"
#include "core/eit/boundary/trig_matrix.h"
#include "core/eit/cells/trig_matrix.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/query/engine.h"
#include "server/wire/options.h"
#include "server/wire/protocol.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

constexpr int kMostModes = 128;

std::string trig_advice() { return "Ask for fewer modes, or for a looser tolerance"; }

v1::Medium medium_in(const v1::TrigBasis& basis) {
  v1::Medium medium;
  *medium.mutable_inclusions()->mutable_list() = basis.inclusions();
  if (basis.has_conductivity()) *medium.mutable_conductivity() = basis.conductivity();
  if (basis.has_conductivity_map()) *medium.mutable_conductivity_map() = basis.conductivity_map();
  if (basis.has_mesh()) *medium.mutable_mesh() = basis.mesh();
  return medium;
}

Phasors by_boundary(Selection& selection, const TrigBasis& basis, const Medium& medium,
                    std::optional<double> given) {
  const Tolerance tolerance = Tolerance::of(given, kDefaultVoltageTolerance);
  const TrigTask task{basis, medium.inclusions, medium.inclusions->contrasts(medium.conductivities),
                      tolerance.aim};
  TrigMatrix matrix;
  double before = kInfinity;
  const auto solve = [&] {
    matrix = dtn::trig_matrix(selection.loaded().op, task);
    return relative_error(matrix.entries);
  };
  const auto refine = [&](double error) {
    if (error > std::exchange(before, error) / 2 && error < kWorstAcceptable) return false;
    Resolution finer = read_resolution(selection.spec().options);
    const Patch& worst = selection.loaded().op.model().collocation.patches[matrix.worst_patch];
    if (finer.nodes < 8 * basis.modes) {
      finer.nodes = 8 * basis.modes;
    } else if (matrix.fit_error < matrix.entries.errors.maxCoeff() / 3 ||
               !finer.add_sources(selection.domain(), matrix.close, worst)) {
      return false;
    }
    selection.refine(with_resolution(selection.spec().options, finer),
                     "the modes or the inclusions need a finer operator");
    return true;
  };
  refine_to(tolerance, {solve, refine, trig_advice});
  return matrix.entries;
}

Phasors by_cells(Selection& selection, const TrigBasis& basis, const Medium& medium,
                 std::optional<double> given) {
  const Tolerance tolerance = cell_tolerance(selection.body(), medium, given);
  Phasors matrix;
  const auto solve = [&] {
    matrix =
        dtn::trig_matrix(*selection.loaded<LoadedCells>().op, basis, medium, 0.8 * tolerance.aim);
    return relative_error(matrix);
  };
  refine_to(tolerance, {solve, [](double /*error*/) { return false; }, trig_advice});
  return matrix;
}

}  // namespace

v1::GetDtnMatrixResponse trig_matrix(const Call& call, Selection& selection,
                                     const v1::TrigBasis& message) {
  selection.require(Query::kBeyondValuesAndFlux, "a trigonometric matrix");
  const Domain& domain = as_plane(selection.body(), "a trigonometric basis");
  if (domain.loops().size() > 1) {
    throw ApiError(v1::REASON_BAD_GEOMETRY,
                   "a trigonometric basis needs a domain without holes; give each hole as an "
                   "inclusion of conductivity 0");
  }
  const v1::Medium given = medium_in(message);
  const Materials materials = read_materials(given, 0, {}, load_map(call, selection.spec(), given));
  const Medium medium = materials.relative(read_inclusions(domain, message.inclusions(), {}));
  const auto start =
      message.has_start() ? std::optional(read_point(message.start())) : std::nullopt;
  TrigBasis basis{.start = outline_start(domain, start).s, .perimeter = domain.perimeter()};
  if (message.modes() != 0) basis.modes = message.modes();
  require_range("the count of modes", basis.modes, 1, kMostModes);
  const std::optional<double> tolerance = read_train_options(selection.spec().options).tolerance;

  v1::GetDtnMatrixResponse response;
  response.set_engine(choose_engine(message.engine(), domain, given, *medium.inclusions));
  const bool cells = response.engine() == v1::ENGINE_CELLS;
  if (cells) selection.change(engine_options(v1::ENGINE_CELLS, domain, given, tolerance));
  const Phasors matrix = (cells ? by_cells : by_boundary)(selection, basis, medium, tolerance);
  *response.mutable_matrix() =
      write_field(Phasors{matrix.values.transpose(), matrix.errors.transpose()}.times(
          materials.conductivity.value_or(1)));
  response.set_operator_name(selection.operator_name());
  return response;
}

}  // namespace dtn::server
