// The smooth branches of an expression that jumps or has kinks.
//
// A step such as <, abs, min or floor switches between two formulas on a curve, where a level
// function passes a threshold. With the step frozen one way, the program gives that side's formula
// on both sides.
#pragma once

#include <optional>

#include "core/data/program.h"

namespace dtn {

struct Switch {
  int step = 0;
  Program level;  // Less its threshold, and so zero on the curve.
  double threshold = 0;
  int further = 0;  // Thresholds above this one, a unit apart, for floor and ceil.
};

// The same function on a box in the user's coordinates, without the terms that are constant there.
Program confined(const Program& program, const Bounds& box);

// The first step that may switch within such a box.
std::optional<Switch> first_switch(const Program& program, const Bounds& box);

// The program where the level is positive, or negative. It lacks the steps that no longer count.
Program freeze(const Program& program, const Switch& at, bool positive);

}  // namespace dtn
