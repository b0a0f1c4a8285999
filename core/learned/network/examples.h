// Training pairs that cost nothing: each is one fundamental solution, at the nodes and the outputs.
//
// N samples cannot determine a solution, so where the sources lie is a prior. Rings from half a
// node spacing to 32, weighted by the fourth power of their distance, are both accurate and
// stable; any single ring is only one of the two.
#pragma once

#include "core/learned/network/task.h"

namespace dtn {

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
