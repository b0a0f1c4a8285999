// A dyadic part of a layer's element, as charges at the nodes of near_rule(). Where the density and
// the curve are polynomials, the singularity swap of af Klinteberg and Barnett gives their
// potential however near the target is. Elsewhere a near target needs the halves. See
// docs/theory.md#sensitivities.
#pragma once

#include "core/eit/boundary/layer.h"

namespace dtn {

class Stretch {
 public:
  using Kernel = Eigen::Matrix<double, kMaxOrder, 1>;
  struct Kernels {
    Kernel value;
    Kernel slope;
  };

  // The coefficients have a row for each case. `scale` is the distance at which a charge's
  // potential is zero. The element must outlive it.
  Stretch(const Element& element, Matrix coefficients, double scale, double from = -1,
          double to = 1);

  std::span<const Point> nodes() const { return nodes_; }
  // A column for each node.
  const Matrix& charges() const { return charges_; }
  double length() const { return element_->length() * (to_ - from_) / 2; }
  // Whether a target is too near for those charges, and whether one in the box may be.
  bool is_near(Point point) const;
  bool is_near(const Box& box) const;

  bool is_polynomial() const { return is_polynomial_; }
  // For one that is: what stands for each node's kernel at a near target.
  Kernels near_kernels(Point point, Point direction) const;
  // Made when first asked for. Empty once rounding would hide them.
  std::span<Stretch> halves();
  void forget_halves() { halves_.clear(); }

 private:
  using Polynomial = Eigen::Matrix<Point, kMaxOrder, 1>;

  Point middle() const { return (ends_[0] + ends_[1]) / 2.0; }
  double reach() const;
  bool fit_curve();

  const Element* element_;
  Matrix coefficients_;
  double scale_;
  double from_;
  double to_;
  std::array<Point, 2> ends_;
  std::vector<Point> nodes_;
  Matrix charges_;
  Polynomial curve_;  // In powers of its own parameter on [-1, 1], and measured from the middle.
  bool is_polynomial_ = false;
  std::vector<Stretch> halves_;
};

}  // namespace dtn
