// Training pairs that cost nothing: each is one fundamental solution, at the nodes and the outputs.
//
// N samples cannot determine a solution, so where the sources lie is a prior. Rings from half a
// node spacing to 32, weighted by the fourth power of their distance, are both accurate and
// stable; any single ring is only one of the two.
#pragma once

#include <functional>

#include "core/learned/network/task.h"

namespace dtn {

inline constexpr int kRings = 7;
inline constexpr double kNearestRing = 0.5;  // In local node spacings.
inline constexpr double kFurthestRing = 32;  // In mean node spacings.
inline constexpr double kFluxUnit = 0.2;     // In diameters.

inline double example_weight(double distance, double furthest) {
  return std::pow(std::min(1.0, distance / furthest), 4);
}
inline Index validation_count(Index training) { return training / 10 + kRings + 1; }
// In a hole or a notch, a source comes as much nearer as it must.
double clear_distance(const Body& body, const std::function<Position(double)>& source_at,
                      double distance);

// A column for each example.
struct Examples {
  Matrix inputs;
  Matrix outputs;
};

struct Dataset {
  Examples training;
  // A tenth as many, from sources between those of the training set.
  Examples validation;
  // Outputs are multiplied by this, so that training does not depend on the unit of length.
  double output_unit = 1;
};

// Unless `scaled`, every example has the same weight, as in the paper.
Dataset make_dataset(const NetworkTask& task, Index count, bool scaled);

// The mean squared error of the matrix on the examples.
double loss_of(const Matrix& matrix, const Examples& examples);

}  // namespace dtn
