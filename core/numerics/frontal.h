// The multifrontal method (Duff and Reid, 1983) for a symmetric matrix that is a sum of small dense
// elements. Its last unknowns, the ports, are kept, which leaves their Schur complement.
#pragma once

#include <functional>
#include <memory>

#include "core/numerics/lists.h"
#include "core/numerics/tiles.h"

namespace dtn {

// All that depends only on where the matrix has entries. Immutable.
class FrontalPlan {
 public:
  // `elements` lists the unknowns of each. `groups` has a number for each unknown but the ports:
  // a group is eliminated together, and the groups in their order.
  FrontalPlan(const Lists& elements, std::span<const int> groups, int ports);

  // How many numbers a factorisation stores.
  Index entries() const { return panel_entries_ + rest_entries_; }
  std::size_t bytes() const;

 private:
  template <typename Scalar>
  friend class FrontalFactors;

  struct Front {
    Index pivots = 0;
    // Where its columns are stored. The rest lives only until its parent has taken it.
    Index panel = 0;
    Index rest = 0;
  };

  int size_;
  int ports_;
  // Children come before their parents, and the last front is that of the ports.
  std::vector<Front> fronts_;
  Lists unknowns_;
  Lists children_;
  Lists elements_;
  // The places in a front of each element's unknowns, and of the rest of each child.
  Lists element_places_;
  Lists rest_places_;
  Index panel_entries_ = 0;
  Index rest_entries_ = 0;
};

// Refers to the plan.
template <typename Scalar>
class FrontalFactors {
 public:
  // `matrix_of` gives an element's matrix, which need last only until its next call.
  FrontalFactors(const FrontalPlan& plan, const std::function<const Scalar*(int)>& matrix_of);

  const Dense<Scalar>& schur_complement() const { return schur_; }
  // From a column of values for each port to one for each unknown, with no load on the others.
  Padded<Scalar> extend(const Dense<Scalar>& port_values) const;

 private:
  const FrontalPlan& plan_;
  Buffer<Scalar> panels_;
  Dense<Scalar> schur_;
};

}  // namespace dtn
