// A piecewise polynomial through knots on a line, as a linear function of the node values.
#pragma once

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

  // The stretch on which the curve is wanted. If it is closed, its ends are one point.
  struct Range {
    double begin = 0;
    double end = 0;
    bool closed = false;
  };

  // Takes at least one knot, in ascending order. Stencils have up to `widest` knots.
  StencilCurve(std::vector<Knot> knots, Range range, int widest);

  Blend at(double s) const;
  Blend without_nearest_knot(double s) const;

 private:
  using Stencil = std::vector<int>;

  Stencil choose_stencil(int before) const;
  Stencil spaced_knots(int first, int step, double spacing) const;
  const Stencil& stencil_at(double s) const;
  std::vector<double> lagrange(const Stencil& stencil, double s) const;
  Blend blend(const Stencil& stencil, double s) const;

  std::vector<Knot> knots_;
  Range range_;
  int widest_;
  // Entry i serves the gap before knot i. One stencil for a whole gap keeps the curve continuous.
  std::vector<Stencil> stencils_;
};

}  // namespace dtn
