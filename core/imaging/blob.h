// An object in an image: a star-shaped region of one conductivity. A plain value.
#pragma once

#include <vector>

#include "core/geometry/curve.h"
#include "core/imaging/linear.h"

namespace dtn {

struct Blob {
  static constexpr Index kHarmonics = 7;
  static constexpr Index kTerms = 2 * kHarmonics + 1;
  using Terms = Eigen::Matrix<double, kTerms, 1>;

  Point center;
  // The logarithm of the radius at the angle θ is terms · (1, cos θ, sin θ, cos 2θ, …).
  Terms terms = Terms::Zero();
  // (background - own) / (background + own): 1 for an insulator and -1 for a metal.
  double contrast = 0;

  static Terms harmonics(Point direction);
  double radius(Point direction) const { return std::exp(terms.dot(harmonics(direction))); }
  // The point's distance from the centre, relative to the outline's in that direction.
  double level(Point point) const {
    return point == center ? 0 : length(point - center) / radius(unit(point - center));
  }
  Complex conductivity(Complex background) const {
    return background * (1 - contrast) / (1 + contrast);
  }
  std::vector<Point> outline(int count) const;
  // In the user's coordinates.
  Fourier curve(const Domain& domain) const;
};

// An ellipse for each region in which a linear image stands out, the strongest first.
std::vector<Blob> find_blobs(const Canvas& canvas, const Vector& image);

// Whether the blob keeps a small distance from the boundary and from each of the others.
bool has_room(const Domain& domain, const Blob& blob, std::span<const Blob> others);

}  // namespace dtn
