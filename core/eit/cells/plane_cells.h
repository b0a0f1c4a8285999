// The cell engine's geometry for a body of the plane.
#pragma once

#include "core/cells/clipping.h"
#include "core/eit/cells/cell_geometry.h"

namespace dtn {

class PlaneCells final : public CellGeometry {
 public:
  // There may be no electrodes.
  PlaneCells(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes);

  const Body& body() const override { return *domain_; }
  std::span<const Footprint> electrodes() const override { return electrodes_; }
  Simplices first_grid(const Partition* partition) const override;
  int first_degree(const Partition* partition, std::optional<double> tolerance) const override;
  int top_degree(double aim) const override;
  void resolve(Simplices& grid, const Inclusions& inclusions) const override;
  void refine(Simplices& grid, const FittedMesh& mesh, const Vector& indicators, double allowed,
              bool thrifty) const override;
  std::shared_ptr<const Space> discretise(const Simplices& grid, const Medium& medium,
                                          int degree) const override;
  const Vector& least_impedances() const override { return least_impedances_; }
  double crowding() const override { return crowding_; }

  // With a vertex at each electrode's ends.
  ClippedGrid clipped(const Simplices& grid, const Medium& medium) const;

 private:
  std::shared_ptr<const Domain> domain_;
  std::vector<Footprint> electrodes_;
  Vector least_impedances_;
  double crowding_ = 1;
};

}  // namespace dtn
