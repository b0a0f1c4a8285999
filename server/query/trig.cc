#include "server/query/trig.h"

#include "core/eit/training.h"
#include "core/eit/trig_matrix.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/query/accuracy.h"
#include "server/query/network.h"
#include "server/wire/protocol.h"
#include "server/wire/shape.h"

namespace dtn::server {

v1::Field trig_matrix(const Call& call, Selection& selection, const v1::TrigBasis& basis) {
  constexpr int kMostModes = 128;
  constexpr int kMostNodes = 2048;
  require_adaptive(selection, "a trigonometric matrix");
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
  const v1::TrainingOptions& options = selection.recipe().options;
  TrigTask task{
      .start = outline_start(domain, basis.has_start() ? std::optional(read_point(basis.start()))
                                                       : std::nullopt)
                   .s,
      .inclusions = read_inclusions(domain, basis.inclusions(), {}),
      .tolerance = options.has_tolerance() ? options.tolerance() : kDefaultVoltageTolerance};
  task.contrasts = task.inclusions->contrasts(conductivity, materials.inclusions);
  if (basis.modes() != 0) task.modes = basis.modes();
  require_range("the count of modes", task.modes, 1, kMostModes);

  for (double before = kInfinity;;) {
    const Phasors matrix = dtn::trig_matrix(selection.loaded().op, task, call.checkpoint);
    const double accuracy = matrix.errors.maxCoeff() / matrix.values.cwiseAbs().maxCoeff();
    const int nodes = static_cast<int>(selection.recipe().nodes.size());
    if (accuracy <= task.tolerance || nodes >= kMostNodes ||
        (accuracy > before / 2 && accuracy < kWorstAcceptable)) {
      require_acceptable(selection.recipe(), accuracy,
                         [] { return "Ask for fewer modes, or for a looser tolerance"; });
      return write_field(Phasors{conductivity * matrix.values.transpose(),
                                 std::abs(conductivity) * matrix.errors.transpose()});
    }
    before = accuracy;
    v1::TrainingOptions finer = selection.recipe().options;
    finer.set_node_count(std::clamp(8 * task.modes, std::min(2 * nodes, kMostNodes), kMostNodes));
    selection.refine(finer, "the modes or the inclusions need a finer operator");
  }
}

}  // namespace dtn::server
