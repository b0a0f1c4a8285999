#include "server/query/trig.h"

#include "core/eit/accuracy.h"
#include "core/eit/trig_matrix.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/query/accuracy.h"
#include "server/wire/options.h"
#include "server/wire/protocol.h"
#include "server/wire/shape.h"

namespace dtn::server {

v1::Field trig_matrix(const Call& call, Selection& selection, const v1::TrigBasis& basis) {
  constexpr int kMostModes = 128;
  selection.require(Query::kBeyondValuesAndFlux, "a trigonometric matrix");
  const Domain& domain = selection.domain();
  if (domain.loops().size() > 1) {
    throw ApiError(v1::REASON_BAD_GEOMETRY,
                   "a trigonometric basis needs a domain without holes; give each hole as an "
                   "inclusion of conductivity 0");
  }
  v1::Medium medium;
  *medium.mutable_inclusions()->mutable_list() = basis.inclusions();
  if (basis.has_conductivity()) *medium.mutable_conductivity() = basis.conductivity();
  const Materials materials = read_materials(medium, 0, {});
  const Complex conductivity = materials.conductivity.value_or(1);
  const v1::TrainingOptions& options = selection.spec().options;
  const Tolerance tolerance =
      Tolerance::of(read_train_options(options).tolerance, kDefaultVoltageTolerance);
  TrigTask task{
      .start = outline_start(domain, basis.has_start() ? std::optional(read_point(basis.start()))
                                                       : std::nullopt)
                   .s,
      .inclusions = read_inclusions(domain, basis.inclusions(), {}),
      .tolerance = tolerance.aim};
  task.contrasts = task.inclusions->contrasts(conductivity, materials.inclusions);
  if (basis.modes() != 0) task.modes = basis.modes();
  require_range("the count of modes", task.modes, 1, kMostModes);

  TrigMatrix matrix;
  double before = kInfinity;
  const auto largest = [&] { return matrix.entries.values.cwiseAbs().maxCoeff(); };
  const auto solve = [&] {
    matrix = dtn::trig_matrix(selection.loaded().op, task, call.checkpoint);
    return matrix.entries.errors.maxCoeff() / largest();
  };
  const auto refine = [&](double error) {
    if (error > std::exchange(before, error) / 2 && error < kWorstAcceptable) return false;
    Resolution finer = read_resolution(selection.spec().options);
    if (finer.nodes < 8 * task.modes) {
      finer.nodes = 8 * task.modes;
    } else if (matrix.fit_error < error * largest() / 3 ||
               !finer.add_sources(
                   domain, matrix.close,
                   selection.loaded().op.model().collocation.patches[matrix.worst_patch])) {
      return false;
    }
    selection.refine(with_resolution(selection.spec().options, finer),
                     "the modes or the inclusions need a finer operator");
    return true;
  };
  refine_to(tolerance,
            {solve, refine, [] { return "Ask for fewer modes, or for a looser tolerance"; }});
  return write_field(Phasors{conductivity * matrix.entries.values.transpose(),
                             std::abs(conductivity) * matrix.entries.errors.transpose()});
}

}  // namespace dtn::server
