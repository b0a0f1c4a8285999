// What a series is usually like, judged by 64 frames that are evenly spread over it. Frames are
// columns, with NaN for a missing value.
#pragma once

#include <vector>

#include "core/numerics/complex.h"

namespace dtn {

class SeriesSample {
 public:
  // There may be none.
  explicit SeriesSample(const ComplexMatrix& frames);

  // Whether the instrument missed it: it is empty, or of another size altogether. The only frame of
  // a series never is.
  bool is_lost(const ComplexVector& frame) const;
  ComplexMatrix without_lost(const ComplexMatrix& frames) const;

  // Whether it is far further from the usual frame than nine in ten are.
  bool stands_out(const ComplexVector& frame) const;
  ComplexMatrix ordinary() const;
  // The frame whose change from the reference a tenth exceed, and then the strongest if that stands
  // out. None for a single frame.
  std::vector<ComplexVector> strong(const ComplexVector& reference) const;

 private:
  // By their falling distance from these magnitudes.
  std::vector<Index> ranked(const Vector& center) const;

  ComplexMatrix frames_;
  double usual_size_ = 0;
  Vector usual_;  // Each reading's median magnitude.
  double usual_distance_ = 0;
};

// Of those that are not NaN, or else 0.
double median(const Vector& values);

}  // namespace dtn
