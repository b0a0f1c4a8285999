// Fits a source that is known only at scattered points.
#pragma once

#include "core/poisson/lifting.h"
#include "core/poisson/stencil.h"

namespace dtn {

// Immutable, and so safe to share between threads.
class SourceSamples {
 public:
  // Points outside the domain are ignored. Throws if the rest leave much of it uncovered.
  SourceSamples(std::shared_ptr<const Region> region, std::span<const Point> user_points);

  Index count() const { return count_; }
  // Throws if a value inside the domain is not finite.
  void validate(const Vector& values) const;
  std::shared_ptr<Stencil> stencil(const Frame& tile, Extent extent) const;
  // Takes a value for each of the user's points. The result refers to this object.
  Fitter fitter(const Vector& values, const Stencils& stencils) const;

  std::size_t bytes() const {
    return region_->bytes() + points_.size() * (sizeof(Point) + sizeof(Index));
  }

 private:
  void require_coverage() const;
  std::vector<Index> within(const Frame& frame) const;

  std::shared_ptr<const Region> region_;
  Index count_;
  std::vector<Point> points_;   // Those inside.
  std::vector<Index> numbers_;  // Their places in the user's list.
};

}  // namespace dtn
