// The single-layer potential -(1/2π) ∫ density ln|x - y| ds on stretches of curves, at any
// distance. Immutable, and so safe to share between threads. The loops must outlive it.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include <span>
#include <vector>

#include "core/eit/boundary/basis.h"
#include "core/geometry/loop.h"
#include "core/laplace/sources.h"

namespace dtn {

// Its density is Σ coefficient × function / half the length, so that coefficients scale like
// charges. One of length 0 is a point charge, and has panel_basis(1).
class Element {
 public:
  Element(const Loop& loop, double begin, double end, const DensityBasis& basis);

  const Loop& loop() const { return *loop_; }
  const DensityBasis& basis() const { return *basis_; }
  double begin() const { return begin_; }
  double end() const { return end_; }
  double length() const { return end_ - begin_; }
  const std::array<Point, 2>& ends() const { return ends_; }
  Point middle() const { return (ends_[0] + ends_[1]) / 2.0; }
  // The places of the basis's far nodes.
  std::span<const Place> nodes() const { return nodes_; }

  Place at(double t) const { return loop_->at(std::lerp(begin_, end_, (1 + t) / 2)); }
  std::vector<Place> at(std::span<const double> t) const;
  // The semi-axis of the ellipse through the point whose foci are the ends, in half lengths.
  double axis_through(Point point) const;
  // Whether it is too near for the basis's far nodes.
  bool is_near(Point point) const;

 private:
  const Loop* loop_;
  const DensityBasis* basis_;
  double begin_;
  double end_;
  std::array<Point, 2> ends_;
  std::vector<Place> nodes_;
};

// Whether a corner of its own loop is too near for its far nodes.
bool feels_corner(const Element& element);

class SingleLayer {
 public:
  // `scale` is the distance at which a charge's potential is zero.
  SingleLayer(std::vector<Element> elements, double scale);

  std::span<const Element> elements() const { return elements_; }
  Index size() const { return starts_.back(); }
  double scale() const { return scale_; }
  // Where an element's coefficients start among all.
  Index start(std::size_t element) const { return starts_[element]; }
  // The charge that each coefficient stands for.
  Vector charges() const;

  // A row for each target and a column for each coefficient.
  Matrix rows(const Targets& targets) const;
  // The same for the normal derivative at places on the loops that the elements' own places are
  // numbered by. On an element it is the mean of the two sides.
  Matrix flux_rows(std::span<const Place> places) const;
  // `rows` times the coefficients, at a fraction of the cost.
  Matrix field(const Targets& targets, const MatrixView& coefficients) const;
  // One element's columns of `rows` and of `flux_rows`: all, or those of some of its functions.
  Matrix rows_of(std::size_t element, const Targets& targets,
                 std::span<const Index> functions = {}) const;
  Matrix flux_rows_of(std::size_t element, std::span<const Place> places,
                      std::span<const Index> functions = {}) const;

 private:
  Matrix all_rows(const Targets& targets, std::span<const Place> places) const;

  std::vector<Element> elements_;
  std::vector<Index> starts_{0};
  double scale_;
};

}  // namespace dtn
