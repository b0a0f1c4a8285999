// The ForwardModel of the boundary engine (docs/theory.md#the-boundary-engine).
#pragma once

#include <functional>

#include "core/eit/boundary/boundary_solution.h"

namespace dtn {

// What a model's last solution on each operator leaves for the next. A plain value.
struct BoundaryHistory {
  struct Entry {
    WarmStart start;
    std::shared_ptr<const BoundarySolution> solution;
    double tolerance = 0;
  };
  // The operators in the order of refinement, and an entry for each.
  std::vector<std::shared_ptr<const ElectrodeOperator>> operators;
  std::vector<Entry> entries;

  // Without the operators.
  std::size_t bytes() const;
};

class BoundaryModel final : public ForwardModel {
 public:
  // Gives the operator of a finer resolution, or throws.
  using Finer = std::function<std::shared_ptr<const ElectrodeOperator>(const Resolution&)>;

  // A history from another model changes what solutions cost, and never what they are.
  BoundaryModel(std::shared_ptr<const ElectrodeOperator> op, Resolution resolution, Finer finer,
                BoundaryHistory history = {});

  const Body& body() const override { return history_.operators[level_]->domain(); }
  std::span<const Footprint> electrodes() const override {
    return history_.operators[level_]->electrodes();
  }
  Tolerance tolerance_for(const Medium& medium, std::optional<double> given) const override;
  std::shared_ptr<const ForwardSolution> solve(const Medium& medium, double tolerance) override;
  std::shared_ptr<const ForwardSolution> solve_for_outlines(const Medium& medium,
                                                            double tolerance) override;
  bool refine(const ForwardSolution& solution, double tolerance) override;

  const BoundaryHistory& history() const { return history_; }

 private:
  void use(std::shared_ptr<const ElectrodeOperator> op);

  Resolution resolution_;
  Finer finer_;
  BoundaryHistory history_;
  std::size_t level_ = 0;
};

}  // namespace dtn
