// The sources' potentials in the test rows of the electrodes' layer. Neighbouring pieces see the
// distant sources through one ring. Immutable, and so safe to share between threads.
#pragma once

#include "core/eit/boundary/electrode_layer.h"

namespace dtn {

class SourcePotentials {
 public:
  SourcePotentials(const ElectrodeLayer& layer, const Sources& sources);

  // Adds the potential of each column of strengths. `rows` are the test rows from `first` on.
  void add(const MatrixView& strengths, Index first, Eigen::Ref<Matrix> rows) const;
  std::size_t bytes() const;

 private:
  struct Block {
    std::vector<Index> rows;  // Ascending.
    std::vector<Index> near;  // Sources.
    Matrix from_near;
    // Both are empty if every source is near.
    Matrix from_ring;
    Matrix on_ring;  // With a column for each source, and zero in those of the near ones.
  };

  std::vector<Block> blocks_;
};

}  // namespace dtn
