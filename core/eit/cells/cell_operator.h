// What the cell engine learns of a geometry: a grid that is graded towards the electrodes' rims and
// the corners, and the finite elements on it (docs/theory.md#the-cell-engine). Immutable, and so
// safe to share between threads.
#pragma once

#include <mutex>

#include "core/cells/adaptation.h"
#include "core/cells/clipping.h"
#include "core/eit/medium.h"
#include "core/laplace/training.h"

namespace dtn {

// The default aims, for the largest voltage and for the largest between undriven electrodes.
inline constexpr double kSmoothTolerance = 3e-4;
inline constexpr double kRoughTolerance = 3e-3;

Tolerance cell_tolerance(const Medium& medium, std::optional<double> given);

class CellOperator {
 public:
  CellOperator(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes,
               Simplices grid, int degree);

  const Domain& domain() const { return *domain_; }
  std::span<const Footprint> electrodes() const { return electrodes_; }
  const Vector& crowding() const { return crowding_; }
  const Simplices& grid() const { return grid_; }
  const Goal& goal() const { return goal_; }
  // Without inclusions.
  const std::shared_ptr<const Space>& space() const { return space_; }

  // A grid clipped to the body and the medium's inclusions, with a vertex at each electrode's ends.
  ClippedGrid clipped(const Simplices& grid, const Medium& medium) const;
  // The form is the voltages of the unit patterns, from some ground. Refers to the medium.
  PortProblem problem(const Medium& medium) const;
  // Adapts its own grid to the medium.
  Approximation solve(const PortProblem& problem, const Medium& medium,
                      std::vector<SizeDemand> demands, double aim,
                      const Checkpoint& checkpoint) const;

  std::size_t bytes() const;

 private:
  std::shared_ptr<const Space> space_on(const Simplices& grid, const Medium& medium,
                                        int degree) const;

  std::shared_ptr<const Domain> domain_;
  std::vector<Footprint> electrodes_;
  Vector crowding_;
  Simplices grid_;
  Goal goal_;
  std::shared_ptr<const Space> space_;
  // The next degree, which rough media all need.
  mutable std::once_flag raised_;
  mutable std::shared_ptr<const Space> raised_space_;
};

struct TrainedCells {
  Simplices grid;
  int degree = 0;
  int unknowns = 0;
  TrainingReport report;  // Its errors are those of a uniform body with ideal contacts.
};

// `partition` may be null, and there may be no electrodes.
TrainedCells train_cells(const std::shared_ptr<const Domain>& domain,
                         const std::vector<Footprint>& electrodes, const Partition* partition,
                         std::optional<double> tolerance, const Checkpoint& checkpoint = {});

}  // namespace dtn
