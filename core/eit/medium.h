// All that may change without retraining. Conductivities are relative to one scale, which for a
// uniform background is its own.
#pragma once

#include "core/eit/conductivity.h"
#include "core/eit/inclusions.h"

namespace dtn {

struct Medium {
  ElectrodeModel model = ElectrodeModel::kComplete;
  ComplexVector zeta;  // For each electrode, contact impedance times that scale: a length.
  // Either may be null.
  std::shared_ptr<const ConductivityMap> background;
  std::shared_ptr<const Inclusions> inclusions;
  ComplexVector conductivities;  // The inclusions'. They may be 0 or infinite.

  bool has_inclusions() const { return conductivities.size() > 0; }
  // Backgrounds are the same only if they are one object.
  bool operator==(const Medium& other) const;
  ComplexVector conductivity_at(std::span<const Position> points) const;
};

}  // namespace dtn
