#include "core/eit/boundary/boundary_model.h"

#include <algorithm>

#include "core/checkpoint.h"

namespace dtn {
namespace {

// A measurement combines a few entries of the transfer matrix.
constexpr double kEntriesPerReading = 3;
constexpr double kFinerAtCorners = 100;

}  // namespace

std::size_t BoundaryHistory::bytes() const {
  std::size_t total = 0;
  for (const auto& [start, solution, tolerance] : entries)
    total += start.bytes() + (solution ? solution->bytes() : 0);
  return total;
}

BoundaryModel::BoundaryModel(std::shared_ptr<const ElectrodeOperator> op, Resolution resolution,
                             Finer finer, BoundaryHistory history)
    : resolution_(std::move(resolution)), finer_(std::move(finer)), history_(std::move(history)) {
  use(std::move(op));
}

void BoundaryModel::use(std::shared_ptr<const ElectrodeOperator> op) {
  auto& [operators, entries] = history_;
  if (level_ < operators.size() && operators[level_] == op) return;
  operators.resize(level_);
  entries.resize(level_);
  operators.push_back(std::move(op));
  entries.emplace_back();
}

Tolerance BoundaryModel::tolerance_for(const Medium& /*medium*/,
                                       std::optional<double> given) const {
  Tolerance tolerance = Tolerance::of(given, kDefaultVoltageTolerance);
  tolerance.aim /= kEntriesPerReading;
  return tolerance;
}

std::shared_ptr<const ForwardSolution> BoundaryModel::solve(const Medium& medium,
                                                            double tolerance) {
  checkpoint();
  BoundaryHistory::Entry& last = history_.entries[level_];
  if (!last.solution || last.tolerance != tolerance || last.solution->medium() != medium) {
    last.solution = std::make_shared<BoundarySolution>(history_.operators[level_], medium,
                                                       tolerance, last.start);
    last.tolerance = tolerance;
  }
  return last.solution;
}

// Beside a corner the field converges far more slowly than the voltages do.
std::shared_ptr<const ForwardSolution> BoundaryModel::solve_for_outlines(const Medium& medium,
                                                                         double tolerance) {
  const bool has_corners = std::ranges::any_of(medium.inclusions->loops(), [](const Loop& loop) {
    return std::ranges::count(loop.joints(), Joint::Kind::kCorner, &Joint::kind) > 0;
  });
  return solve(medium, has_corners ? tolerance / kFinerAtCorners : tolerance);
}

bool BoundaryModel::refine(const ForwardSolution& solution, double tolerance) {
  if (!dynamic_cast<const BoundarySolution&>(solution).refine(resolution_, tolerance)) return false;
  std::shared_ptr<const ElectrodeOperator> finer = finer_(resolution_);
  ++level_;
  use(std::move(finer));
  return true;
}

}  // namespace dtn
