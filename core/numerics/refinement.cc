#include "core/numerics/refinement.h"

#include "core/error.h"

namespace dtn {

void refine_to(const Tolerance& tolerance, const RefinementSteps& steps) {
  double error = steps.solve();
  while (!(error <= tolerance.aim) && steps.refine(error)) error = steps.solve();
  if (error <= tolerance.limit) return;
  throw Error(Fault::kAccuracy,
              "the answer's relative error may be {:.1e}, which is short of {}{:g}. {}",
              std::min(error, 1.0), tolerance.demanded ? "the tolerance " : "", tolerance.limit,
              steps.advice());
}

}  // namespace dtn
