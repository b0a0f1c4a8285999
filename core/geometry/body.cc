#include "core/geometry/body.h"

#include "core/error.h"

namespace dtn {

void Body::require_within_reach(const Bounds& part, std::string_view label) const {
  const Bounds own = extent();
  const double reach = (own.min() - part.min()).cwiseMax(part.max() - own.max()).maxCoeff();
  if (reach <= kMaxReach * diameter()) return;
  throw Error(Fault::kGeometry,
              "{} reaches {:.3g} beyond the body, which is {:.3g} across; the limit is {} times "
              "that, so check its units, or make it smaller",
              label, reach, diameter(), kMaxReach);
}

}  // namespace dtn
