// GREIT's figures of merit (Adler and others, 2009), for the image of one small object.
#pragma once

#include "core/imaging/canvas.h"

namespace dtn {

// The first is 1 for a perfect image, and the others are 0. Lengths are in radii of the disk or
// the ball that is as large as the body.
struct Merit {
  double amplitude_response = 0;
  double position_error = 0;  // Positive towards the middle.
  double resolution = 0;
  double shape_deformation = 0;
  double ringing = 0;
};

// Of the disk or the ball that is as large as this many pixels.
double radius_of(const Pixels& pixels, Index count);

// The canvas has these pixels. The object at `target` is a unit change of one of them.
Merit merit_of(const Vector& image, const Canvas& canvas, const Pixels& pixels,
               const Position& middle, const Position& target);

}  // namespace dtn
