// What the lifting needs to know of a domain's interior. Immutable, and so safe to share between
// threads.
#pragma once

#include <memory>
#include <vector>

#include "core/geometry/domain.h"
#include "core/poisson/polynomial.h"

namespace dtn {

class Region {
 public:
  // An even lattice over the bounding box. Every source is checked on it, so that no bump is missed
  // that shows at one of its points.
  struct Lattice {
    static constexpr double kPoints = 65'536;
    Vector x;
    Vector y;
    Matrix inside;              // 1 or 0, with a row for each x.
    std::vector<Point> points;  // Those inside, in the order of that matrix.
  };

  explicit Region(std::shared_ptr<const Domain> domain);

  const Domain& domain() const { return *domain_; }
  const Lattice& lattice() const { return lattice_; }
  double area() const { return area_; }
  // Roughly the radius of the largest disk inside.
  double inradius() const { return inradius_; }
  // The bounding box.
  Frame bounds() const;

  bool covers(const Frame& square) const;
  // The stretches of a segment that lie inside.
  std::vector<std::pair<Point, Point>> clip(Point from, Point to) const;
  // Points strictly inside both the domain and the frame, in its own coordinates: a Chebyshev grid
  // of `count` to a side, and rows along the boundary, where a polynomial would otherwise run wild.
  std::vector<Point> points_in(const Frame& frame, int count) const;

  std::size_t bytes() const { return 3 * bytes_of(lattice_.inside) + domain_->bytes(); }

 private:
  void add_boundary_rows(const Frame& frame, int count, std::vector<Point>& own) const;
  bool strictly_inside(Point point) const {
    return domain_->nearest(point).height < -domain_->resolution();
  }

  std::shared_ptr<const Domain> domain_;
  Lattice lattice_;
  double area_ = 0;
  double inradius_ = 0;
};

}  // namespace dtn
