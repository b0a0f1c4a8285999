// What a Domain of the plane and a Solid have in common. Positions are local.
#pragma once

#include <string>
#include <string_view>

#include "core/geometry/position.h"

namespace dtn {

// In diameters. Rounding in a part that reaches further would outgrow the body's tolerances.
inline constexpr int kMaxReach = 1000;

class Body {
 public:
  virtual ~Body() = default;

  virtual int dimension() const = 0;
  virtual Bounds extent() const = 0;
  virtual double diameter() const = 0;
  // The user's coordinates of the local origin.
  virtual Position origin() const = 0;
  // The distance from the boundary, which is negative inside.
  virtual double height_above(const Position& position) const = 0;
  // Roughly how much memory it holds.
  virtual std::size_t bytes() const = 0;

  // As the user knows it, for messages.
  std::string describe(const Position& position) const {
    const Position user = position + origin();
    return to_string((user.array().abs() < 1e-10 * diameter()).select(0, user), dimension());
  }
  // For the bounds of a hole or an inclusion. Throws an Error that names it.
  void require_within_reach(const Bounds& part, std::string_view label) const;
};

}  // namespace dtn
