// Δu = f, with a Dirichlet, Neumann or Robin condition on each edge.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/expression.h"
#include "core/geometry/nodes.h"
#include "core/poisson/region.h"

namespace dtn {

// alpha u + beta ∂u/∂ν = value, where beta is 0 or 1.
struct Condition {
  Point on_edge;  // In the user's coordinates.
  double alpha = 1;
  double beta = 0;
  std::string value;
};

// Refers to the domain.
class MixedProblem {
 public:
  struct Stretch {
    int loop = 0;
    Side side;
    double alpha = 1;
    double beta = 0;
    std::size_t expression = 0;
  };

  // Edges that no condition names have u = `elsewhere`. An edge runs from one vertex to the next,
  // and a loop with no vertices is one edge.
  MixedProblem(const Domain& domain, const std::string& source, const std::string& elsewhere,
               const std::vector<Condition>& conditions);

  const Expression& source() const { return source_; }
  std::span<const Stretch> stretches() const { return stretches_; }
  const Stretch& stretch_at(const Place& place) const;
  const Expression& data_on(const Stretch& stretch) const {
    return expressions_[stretch.expression];
  }
  double value_at(const Place& place) const;

  // Whether only the flux is given, so that u is known only up to a constant.
  bool pure_neumann() const;
  // Throws if the source is not finite inside, or a pure Neumann problem has no solution.
  void require_solvable(const Region& region) const;

 private:
  const Domain& domain_;
  Expression source_;
  std::vector<Expression> expressions_;
  std::vector<Stretch> stretches_;
};

}  // namespace dtn
