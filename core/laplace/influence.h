// How a misfit on the boundary reaches a target. The error of a fitted solution is the harmonic
// function whose boundary values are the misfit, so bounds on the Poisson kernel bound the error.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include "core/geometry/clusters.h"
#include "core/laplace/drift.h"
#include "core/laplace/sharp_points.h"

namespace dtn {

// The misfit is sampled, and its peaks between the samples are higher.
inline constexpr double kPeakAllowance = 2;

// Lowers each column of the errors to its entry of `largest`.
void cap(Matrix& errors, const Vector& largest);

// A misfit has a row for each patch, and a column for each case. Immutable.
class Influence {
 public:
  Influence(const Collocation& collocation, double diameter, Drift drift = {});

  // A row for each target.
  Matrix errors(const Targets& targets, const MatrixView& misfit) const;
  // The same before largest_errors() caps those of values, and so linear in the misfit.
  Matrix sums(const Targets& targets, const MatrixView& misfit) const;

  // For each case, a bound on the error of any value.
  Vector largest_errors(const MatrixView& misfit) const;
  // For each patch and case, the kernel's largest entry, once its rows have been scaled.
  Matrix gains(const Targets& targets, const MatrixView& scales) const;
  // How much a re-entrant corner nearby magnifies the derivatives of a distant disturbance; 1 for
  // values.
  Vector concentrations(const Targets& targets) const;

  const SharpPoints& sharp_points() const { return sharp_points_; }
  const Drift& drift() const { return drift_; }
  std::size_t bytes() const { return parts_.size() * (sizeof(Part) + sizeof(Index)); }

 private:
  struct Exposure {
    double corner_distance = kInfinity;
    double concentration = 1;  // Of a misfit on the far side of the domain.
    double unsampled = 1;      // Grows like 1 / ρ inside the blind spot, where a jump could hide.
    bool gentle = true;        // Whether α is at least 1/2, as it is between held edges.
  };
  // A patch, or a cluster of them that is seen from afar and carries the mean of their misfits.
  struct Part {
    Point middle;
    double length = 0;
    double slope_factor = 1;
    Exposure exposure;

    double weight(bool derivative) const {
      return length * exposure.concentration * (derivative ? slope_factor : 1);
    }
  };

  Exposure exposure(Point point) const;
  Index part_of(int cluster) const { return patches_ + cluster; }
  std::vector<Index> parts_in(int cluster) const;
  void add_seen(const Box& box, int cluster, std::vector<Index>& parts) const;
  std::vector<Index> parts_seen(const Box& box) const;
  Matrix kernel(const Targets& targets, std::span<const Index> parts) const;
  Vector drift_gains(const Targets& targets) const;

  SharpPoints sharp_points_;
  double diameter_;
  Drift drift_;
  Index patches_;
  std::vector<Cluster> clusters_;
  std::vector<Part> parts_;  // The patches, and then the clusters.
};

}  // namespace dtn
