// The field of sources and single layers at many targets, by a treecode. The targets are halved
// again and again. Each box inherits a Taylor series from its parent and adds whatever has become
// far, so that a leaf sums only its neighbours one by one. See docs/theory.md#sensitivities.
//
// It halves its stretches as it goes, and so is not safe to share between threads.
#pragma once

#include <deque>

#include "core/eit/boundary/stretch.h"

namespace dtn {

class FieldTree {
 public:
  // A row for each case, and a column for each target.
  struct Field {
    Matrix values;
    Matrix slopes;  // Empty without directions.
  };

  // Strengths and coefficients have a row for each case. Each series may err by `accuracy`.
  FieldTree(const Sources& sources, Matrix strengths, double accuracy);
  // The layer must outlive it.
  void add(const SingleLayer& layer, const Matrix& coefficients);

  // A target on a layer has a value, but no slope that means anything.
  Field at(const Targets& targets);

 private:
  // A box's series may hold a source that is `reach` of its radii from its centre.
  struct Charge {
    Point point;
    const double* strengths = nullptr;
    double reach = 0;
  };
  struct Line {
    Sources source;
    Matrix strengths;
    double reach = 0;
  };
  // What a box's series leaves out.
  struct Neighbours {
    std::vector<Charge> charges;
    std::vector<const Line*> lines;
    std::vector<Stretch*> stretches;
  };
  class Descent;

  double reach_for(double strength) const;

  double scale_;
  double accuracy_;
  Vector constant_;
  // These keep their addresses, which `all_` holds.
  std::deque<Matrix> strengths_;
  std::deque<Line> lines_;
  std::deque<Stretch> stretches_;
  Neighbours all_;
};

}  // namespace dtn
