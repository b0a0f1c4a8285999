// The closed surfaces that bound solids and their inclusions, in the user's coordinates. Immutable,
// and so safe to share between threads.
#pragma once

#include <memory>

#include "core/geometry/domain.h"
#include "core/geometry/level.h"

namespace dtn {

// A surface that turns by less than this at an edge is followed as if it were smooth.
inline constexpr double kCreaseAngle = 0.4;

class Shell {
 public:
  virtual ~Shell() = default;

  virtual Level at(const Position& position) const = 0;
  virtual Bounds bounds() const = 0;
  // Points from all over it.
  virtual std::vector<Position> samples() const = 0;
  // For each sharp edge, the sheet that halves its angle.
  virtual std::span<const Sheet> creases() const { return {}; }
  // Equal for equal shells.
  virtual std::vector<double> signature() const = 0;
  virtual std::size_t bytes() const { return 0; }

  // Refers to the shell.
  LevelSet level() const {
    return [this](const Position& position) { return at(position); };
  }
};

// Turned about z by the angle. Throws, naming it by `label`, unless its numbers make sense.
std::shared_ptr<const Shell> ellipsoid(const Position& center, const Position& semi_axes,
                                       double angle_degrees, std::string_view label);
// The outline's wall. It has no ends, but is of use only between these heights.
std::shared_ptr<const Shell> tube(std::shared_ptr<const Domain> outline, double low, double high);

}  // namespace dtn
