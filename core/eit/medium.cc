#include "core/eit/medium.h"

namespace dtn {

bool Medium::operator==(const Medium& other) const {
  return model == other.model && std::ranges::equal(zeta, other.zeta) &&
         background == other.background &&
         std::ranges::equal(conductivities, other.conductivities) &&
         (!has_inclusions() || *inclusions == *other.inclusions);
}

ComplexVector Medium::conductivity_at(std::span<const Position> points) const {
  ComplexVector result =
      background ? background->at(points) : ComplexVector::Ones(std::ssize(points));
  for (Index i = 0; has_inclusions() && i < result.size(); ++i) {
    if (const int inclusion = inclusions->at(points[i]); inclusion >= 0)
      result[i] = conductivities[inclusion];
  }
  return result;
}

}  // namespace dtn
