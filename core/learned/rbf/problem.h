// Δu = f, with a Dirichlet, Neumann or Robin condition on each edge.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/expression.h"
#include "core/geometry/nodes.h"
#include "core/laplace/conditions.h"
#include "core/poisson/region.h"

namespace dtn {

// Refers to the domain.
class MixedProblem {
 public:
  // alpha u + beta ∂u/∂ν is prescribed, where beta is 0 or 1.
  struct Stretch {
    int loop = 0;
    Side side;
    double alpha = 1;
    double beta = 0;
    Expression data;
  };

  // Where the conditions have no formula, `elsewhere` holds.
  MixedProblem(const Domain& domain, const std::string& source, const std::string& elsewhere,
               const Conditions& conditions);

  const Expression& source() const { return source_; }
  std::span<const Stretch> stretches() const { return stretches_; }
  const Stretch& stretch_at(const Place& place) const;
  double value_at(const Place& place) const;

  // Whether only the flux is given, so that u is known only up to a constant.
  bool pure_neumann() const;
  // Throws if the source is not finite inside, or a pure Neumann problem has no solution.
  void require_solvable(const Region& region) const;

 private:
  const Domain& domain_;
  Expression source_;
  std::vector<Stretch> stretches_;
};

}  // namespace dtn
