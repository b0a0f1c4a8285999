// What the cell engine learns of a geometry: a grid that is graded towards the electrodes' rims and
// the corners, and the finite elements on it (docs/theory.md#the-cell-engine). Safe to share
// between threads.
#pragma once

#include <mutex>

#include "core/cells/adaptation.h"
#include "core/eit/cells/cell_geometry.h"
#include "core/laplace/training.h"

namespace dtn {

Tolerance cell_tolerance(const Body& body, const Medium& medium, std::optional<double> given);

class CellOperator {
 public:
  CellOperator(std::shared_ptr<const CellGeometry> geometry, Simplices grid, int degree);

  const CellGeometry& geometry() const { return *geometry_; }
  const Simplices& grid() const { return grid_; }
  int degree() const { return degree_; }
  const Goal& goal() const { return goal_; }

  // The form is the voltages of the unit patterns, from some ground. Refers to the medium.
  PortProblem problem(const Medium& medium) const;
  // Adapts its own grid to the medium.
  Approximation solve(const Medium& medium, double aim) const;
  // The same for another problem, from a grid that is its own or finer.
  Approximation solve(const PortProblem& problem, Simplices grid, const Medium& medium,
                      double aim) const;

  bool owns(const Space& space) const { return &space == own_space_.get(); }
  // With all the spaces that it may come to keep.
  std::size_t bytes() const;

 private:
  // The first grid and space for some inclusions.
  struct Start {
    std::shared_ptr<const Inclusions> inclusions;
    Simplices grid;
    std::shared_ptr<const Space> space;
  };

  std::shared_ptr<const Start> start_for(const Medium& medium) const;
  // On its own grid, for a medium without inclusions.
  std::shared_ptr<const Space> kept_space(int degree) const;
  int top_degree(double aim) const { return std::max(degree_, geometry_->top_degree(aim)); }

  std::shared_ptr<const CellGeometry> geometry_;
  Simplices grid_;
  int degree_;
  Goal goal_;
  std::shared_ptr<const Space> own_space_;
  mutable std::timed_mutex keeping_;
  mutable std::array<std::shared_ptr<const Space>, Polynomials::kMaxDegree + 1>
      kept_;  // By degree.
  mutable std::mutex mutex_;
  // Fits and sweeps of conductivities keep their inclusions' shapes.
  mutable std::shared_ptr<const Start> last_start_;
};

struct TrainedCells {
  Simplices grid;
  int degree = 0;
  int unknowns = 0;
  TrainingReport report;  // Its errors are those of a uniform body.
};

// `partition` may be null.
TrainedCells train_cells(const std::shared_ptr<const CellGeometry>& geometry,
                         const Partition* partition, std::optional<double> tolerance);

}  // namespace dtn
