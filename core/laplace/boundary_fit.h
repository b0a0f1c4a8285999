// The method of fundamental solutions: the weighted least-squares fit of sources to a boundary
// condition, by collocation (docs/theory.md#the-method-of-fundamental-solutions). Its sources and
// its collocation are all that has to be stored of an operator. Copies share their factors.
#pragma once

#include <functional>
#include <memory>

#include "core/laplace/boundary_condition.h"
#include "core/laplace/collocation.h"
#include "core/laplace/stretches.h"
#include "core/numerics/hierarchical_qr.h"

namespace dtn {

// Data are the right side of the condition. They and the strengths have a column for each case.
class BoundaryFit {
 public:
  // `progress` hears the share that is done, and may throw to stop.
  static BoundaryFit factorise(Sources sources, Collocation collocation,
                               const BoundaryCondition& condition,
                               const std::function<void(double)>& progress = {});

  // For data at the collocation points.
  Matrix strengths(Matrix data) const;
  // Rows that multiply the strengths, composed with that map: they multiply the data instead.
  Matrix data_rows(const MatrixView& rows) const;

  // The condition's left side at the check points, times check_scales().
  Matrix at_checks(const MatrixView& strengths) const;
  // Likewise at the collocation points.
  Matrix at_points(const MatrixView& strengths) const;
  const Vector& check_scales() const { return factors_->check_scales; }

  // sources.rows(targets) times the strengths, at a cost that hardly grows with their number.
  Matrix field(const Targets& targets, const MatrixView& strengths) const;
  // Likewise, its transpose times the weights.
  Matrix integrals(const Targets& targets, const MatrixView& weights) const;

  std::size_t bytes() const;

  Sources sources;
  Collocation collocation;
  BoundaryCondition condition;

 private:
  struct Factors {
    SourceColumns columns;
    Vector point_scales;
    Vector check_scales;
    std::vector<FarView> views;
    HierarchicalQr qr;
  };

  // Calls `visit` with each block that a box sees, and whether it sees it from afar.
  void for_each_seen(const Box& box, int block, const std::function<void(int, bool)>& visit) const;
  std::span<const Index> columns_of(int block, bool far) const;

  std::shared_ptr<const Factors> factors_;
};

}  // namespace dtn
