// The cell engine's geometry for a solid.
#pragma once

#include "core/cells/solid_clipping.h"
#include "core/eit/cells/cell_geometry.h"
#include "core/eit/pads.h"

namespace dtn {

class SolidCells final : public CellGeometry {
 public:
  // `partition` is the one that its grids are made for, or null. There may be no electrodes.
  SolidCells(std::shared_ptr<const Solid> solid, std::vector<Pad> pads, const Partition* partition,
             int layers);

  const Body& body() const override { return *solid_; }
  Vector electrode_sizes() const override { return areas_of(pads_); }
  std::span<const Footprint> electrodes() const override { return {}; }
  Simplices first_grid(const Partition* partition) const override;
  int first_degree(const Partition* partition, std::optional<double> tolerance) const override;
  int top_degree(double aim) const override;
  void resolve(Simplices& grid, const Inclusions& inclusions) const override;
  void refine(Simplices& grid, const FittedMesh& mesh, const Vector& indicators, double allowed,
              bool thrifty) const override;
  ComplexVector trained_zeta() const override;
  std::shared_ptr<const Space> discretise(const Simplices& grid, const Medium& medium,
                                          int degree) const override;
  const Vector& least_impedances() const override { return least_impedances_; }
  double crowding() const override { return crowding_; }

  // `inclusions` may be null.
  ClippedSolid clipped(const Simplices& grid, const Inclusions* inclusions) const;

 private:
  std::shared_ptr<const Solid> solid_;
  std::vector<Pad> pads_;
  bool is_own_grid_;
  int layers_;
  Vector least_impedances_;
  double crowding_ = 1;
};

inline constexpr int kMostRimLayers = 3;
// How many layers of thin cells these contacts need along their rims.
int layers_needed(ElectrodeModel model, const ComplexVector& zeta, const Vector& areas);

}  // namespace dtn
