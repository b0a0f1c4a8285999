#include "core/learned/rbf/network.h"

#include "core/checkpoint.h"

namespace dtn {

Vector RbfNetwork::apply(std::span<const Probe> probes) const {
  std::vector<Probe> moved(probes.begin(), probes.end());
  for (Probe& probe : moved) probe = own(probe);
  Vector result = product(responses(basis, shapes, moved), weights);
  for (Index i = 0; i < result.size(); ++i) result[i] += offset * probes[i].value;
  return result;
}

Answer RbfNetwork::evaluate(const Targets& targets) const {
  Answer answer{.values = Matrix(targets.size(), 1),
                .errors = Matrix::Constant(targets.size(), 1,
                                           targets.derivative() ? slope_error : value_error)};
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    checkpoint();
    const Targets block = targets.block(first);
    std::vector<Probe> probes(block.size());
    for (Index i = 0; i < block.size(); ++i) {
      probes[i] = block.derivative()
                      ? Probe{.point = block.points[i], .direction = block.directions[i]}
                      : Probe{.point = block.points[i], .value = 1};
    }
    answer.values.middleRows(first, block.size()) = apply(probes);
  }
  return answer;
}

}  // namespace dtn
