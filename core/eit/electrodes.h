// Where the electrodes are. Messages number them from 1.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/numerics/matrix.h"

namespace dtn {

inline constexpr int kMaxElectrodes = 256;

enum class ElectrodeModel : std::uint8_t {
  // u + ζ ∂u/∂ν = U under each electrode, where ζ is contact impedance times conductivity.
  kComplete,
  // Each current is spread evenly, and U is the mean potential.
  kGap,
};

// As users give it.
struct Electrode {
  Point center;
  double width = 0;  // Along the boundary; 0 for a point.
};

// An electrode on the boundary. `end` may pass the loop's length.
struct Footprint {
  int loop = 0;
  double begin = 0;
  double end = 0;

  double width() const { return end - begin; }
};

Vector widths_of(std::span<const Footprint> electrodes);

// These throw: for too few or too many, and for a centre that is not finite or far from the
// boundary.
void require_electrode_count(std::int64_t count);
void require_near_boundary(const Body& body, std::span<const Position> user_centers);

// A column for each electrode: current 1 into it, and an equal share out of each.
inline Matrix unit_patterns(Index electrodes) {
  return Matrix::Identity(electrodes, electrodes).array() - 1.0 / static_cast<double>(electrodes);
}

// The place on the outline nearest to a point of the user's, or by default its rightmost (then
// lowest).
Place outline_start(const Domain& domain, std::optional<Point> user_point);

// Even by arc length along the outline. The count must be positive.
std::vector<Electrode> even_electrodes(const Domain& domain, int count, double width,
                                       std::optional<Point> first, bool clockwise);

// Moves each centre to the nearest boundary. Throws if one is far from it, or two overlap or touch.
std::vector<Footprint> place_electrodes(const Domain& domain,
                                        std::span<const Electrode> electrodes);

// Throws for a centre that is near the boundary for a body of this size, but plainly not on it.
void require_on_wall(const Domain& domain, std::span<const Electrode> electrodes);

// Whether the point is on an electrode's end, as far as rounding can tell.
bool on_an_end(const Domain& domain, std::span<const Footprint> electrodes, Point point);

// Two for each electrode. The field is singular there.
std::vector<Point> electrode_ends(const Domain& domain, std::span<const Footprint> electrodes);

}  // namespace dtn
