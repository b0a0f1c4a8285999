// What a Domain of the plane and a Solid have in common. Positions are local.
#pragma once

#include <string>

#include "core/geometry/position.h"

namespace dtn {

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
};

}  // namespace dtn
