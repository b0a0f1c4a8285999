// An edge is one analytic piece of a curve, parametrised over [0, 1].
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "core/geometry/curve.h"

namespace dtn {

class Edge {
 public:
  struct Arc {
    Point from;
    Point to;
    double sweep = 0;  // The angle turned through; 0 for a straight edge.
  };
  struct Cubic {
    std::array<Point, 4> coefficients;
  };
  using Form = std::variant<Arc, Cubic, Fourier>;

  struct Jet {
    Point point;
    Point velocity;
  };

  explicit Edge(Form form) : form_(std::move(form)) {}

  Jet at(double t) const;
  double arc_length(double from, double to) const;
  // Into how many equal parts to cut [0, 1] so that no wiggle hides inside one of them.
  int parts() const;
  bool straight() const;
  const Form& form() const { return form_; }

 private:
  Form form_;
};

// The edges of a curve in the order of travel, with coordinates relative to `origin`.
std::vector<Edge> edges_of(const Curve& curve, Point origin);

}  // namespace dtn
