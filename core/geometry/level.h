// Surfaces in space, as the zeros of functions.
#pragma once

#include <functional>
#include <optional>

#include "core/geometry/position.h"

namespace dtn {

// Near the surface: the distance from it, which is negative inside, and the gradient of that.
struct Level {
  double height = 0;
  Position normal;
};

using LevelSet = std::function<Level(const Position&)>;

inline LevelSet plane_through(const Position& point, const Position& normal) {
  return [point, normal](const Position& at) { return Level{normal.dot(at - point), normal}; };
}

// A surface that is of use only along one curve on it, which it marks on another surface.
struct Sheet {
  LevelSet level;
  std::function<double(const Position&)> distance;  // From the curve.
  Bounds bounds;                                    // Of the curve.
  double size = 0;                                  // Cells beside it should be no larger.
};

// Moves a point the least way to where the levels are 0, leaving out any that nearly follows from
// those before it. With `last`, the last one must have that height, or there is no answer.
std::optional<Position> project(Position point, std::span<const LevelSet* const> levels,
                                std::optional<double> last = {});

}  // namespace dtn
