#include "core/poisson/series.h"

#include <Eigen/LU>

#include "core/numerics/quadrature.h"

namespace dtn {

const SeriesRule& series_rule() {
  static const SeriesRule shared = [] {
    const GaussRule gauss = gauss_legendre(kSeriesTerms);
    SeriesRule rule{.nodes = AtNodes<double>(gauss.nodes.data()),
                    .weights = AtNodes<double>(gauss.weights.data())};
    for (int j = 0; j < kSeriesTerms; ++j) {
      for (int k = 0; k < kSeriesTerms; ++k) rule.to_values(j, k) = std::legendre(k, rule.nodes[j]);
    }
    // The rule's own orthogonality would leave ten times the noise in the last terms.
    rule.to_terms = rule.to_values.inverse();
    return rule;
  }();
  return shared;
}

}  // namespace dtn
