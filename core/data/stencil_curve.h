// A piecewise polynomial through knots on a line, as a linear function of the node values.
#pragma once

#include <optional>
#include <vector>

namespace dtn {

struct NodeShare {
  int node = 0;
  double weight = 0;
};
// A linear combination of node values. A node may appear more than once.
using Blend = std::vector<NodeShare>;

void add_scaled(Blend& sum, const Blend& term, double factor);

class StencilCurve {
 public:
  struct Knot {
    double s = 0;
    Blend value;
  };

  // Takes at least one knot, in ascending order. Stencils have up to `widest` knots.
  StencilCurve(std::vector<Knot> knots, std::optional<double> period, int widest);

  Blend at(double s) const;
  Blend without_nearest_knot(double s) const;

 private:
  struct Stencil {
    int first = 0;
    int size = 0;
  };

  Stencil stencil_at(double s) const;
  std::vector<double> lagrange(Stencil stencil, double s, int skipped) const;
  Blend blend(Stencil stencil, const std::vector<double>& weights) const;

  std::vector<Knot> knots_;
  int widest_;
};

}  // namespace dtn
