// One description for each curve, however the user wrote it down, so that equal shapes get equal
// ids. A canonical curve runs counter-clockwise, repeats no point, and starts at its leftmost
// (then lowest) vertex.
#pragma once

#include <string_view>
#include <vector>

#include "core/geometry/curve.h"

namespace dtn {

inline constexpr int kMaxCurvePoints = 20'000;
inline constexpr int kMaxFourierTerms = 513;

// Throws if the curve is malformed or encloses no area; `label` names it in the message.
Curve canonical(const Curve& curve, std::string_view label);

// The same curve, travelled the other way from the same start. Takes a canonical curve.
Curve reversed(const Curve& curve);

// The kind of a canonical curve and every number in it: equal for equal curves, and an ordering.
std::vector<double> signature(const Curve& curve);

// A box of about the curve's size and place, from its description alone.
Box rough_bounds(const Curve& curve);

}  // namespace dtn
