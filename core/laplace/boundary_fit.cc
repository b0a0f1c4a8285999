#include "core/laplace/boundary_fit.h"

#include "core/checkpoint.h"
#include "core/geometry/clusters.h"

namespace dtn {
namespace {

// Errors of compression that are below the ridge cannot be turned to the fit's advantage.
constexpr double kCoarsestCompression = 1e-12;
constexpr double kCompressionShare = 0.6;  // Of the time.

template <typename Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Vector constant_column(const BoundaryCondition& condition, const ConditionRows& rows) {
  return condition.floating ? rows.scales : Vector(Sources().rows(rows.targets));
}

}  // namespace

BoundaryFit BoundaryFit::factorise(Sources sources, Collocation collocation,
                                   const BoundaryCondition& condition,
                                   const std::function<void(double)>& progress) {
  Vector& weights = collocation.weights;
  if (condition.kind == BoundaryCondition::Kind::kNeumann) weights.setOnes();
  weights = weights.cwiseMin(condition.heaviest_weight);
  ConditionRows points = condition.rows(collocation.points, collocation.point_gaps());
  ConditionRows checks = condition.rows(collocation.checks, collocation.check_gaps());
  const TargetList all{joined(points.targets.points, checks.targets.points),
                       joined(points.targets.directions, checks.targets.directions),
                       joined(points.targets.levels, checks.targets.levels)};
  Vector constant(all.points.size());
  constant << constant_column(condition, points), constant_column(condition, checks);

  const auto report = [&](double done) {
    if (progress) progress(done);
  };
  SourceColumns columns(sources);
  auto [matrix, views, sizes] =
      compress({columns, all, std::move(constant), std::min(condition.ridge, kCoarsestCompression)},
               [&](double done) { report(kCompressionShare * done); });
  HierarchicalQr qr(std::move(matrix), weights, condition.ridge * sizes,
                    [&](double done) { report(std::lerp(kCompressionShare, 1, done)); });
  BoundaryFit fit;
  fit.sources = std::move(sources);
  fit.collocation = std::move(collocation);
  fit.condition = condition;
  fit.factors_ =
      std::make_shared<Factors>(Factors{std::move(columns), std::move(points.scales),
                                        std::move(checks.scales), std::move(views), std::move(qr)});
  return fit;
}

Matrix BoundaryFit::strengths(Matrix data) const {
  data.array().colwise() *= factors_->point_scales.array();
  return factors_->qr.solve(data);
}

Matrix BoundaryFit::data_rows(const MatrixView& rows) const {
  const HierarchicalQr& qr = factors_->qr;
  return qr.lift(qr.divided(rows).transpose()).transpose() * factors_->point_scales.asDiagonal();
}

Matrix BoundaryFit::at_checks(const MatrixView& strengths) const {
  return factors_->qr.matrix().times(strengths, std::ssize(collocation.points));
}

Matrix BoundaryFit::at_points(const MatrixView& strengths) const {
  return factors_->qr.matrix().times(strengths, 0).topRows(std::ssize(collocation.points));
}

void BoundaryFit::for_each_seen(const Box& box, int block,
                                const std::function<void(int, bool)>& visit) const {
  const auto& [columns, disk] = factors_->views[block];
  const bool far = !columns.empty() && box.distance(disk.center) > disk.radius;
  visit(block, far);
  if (far) return;
  for (const int child : factors_->qr.matrix().blocks[block].children)
    for_each_seen(box, child, visit);
}

std::span<const Index> BoundaryFit::columns_of(int block, bool far) const {
  return far ? factors_->views[block].columns : factors_->qr.matrix().blocks[block].own_columns;
}

Matrix BoundaryFit::field(const Targets& targets, const MatrixView& strengths) const {
  const std::vector<Matrix> kept = factors_->qr.matrix().condense(strengths);
  const int root = static_cast<int>(kept.size()) - 1;
  Matrix result(targets.size(), strengths.cols());
  for (const Cluster& group : groups_of(targets.points, kTargetBlock, /*compact=*/root > 0)) {
    checkpoint();
    const TargetList own = TargetList::chosen(targets, group.members);
    Matrix sum = Matrix::Zero(std::ssize(group.members), strengths.cols());
    for_each_seen(group.box, root, [&](int block, bool far) {
      const std::span<const Index> columns = columns_of(block, far);
      if (columns.empty()) return;
      sum += product(factors_->columns.rows(own, columns),
                     far ? kept[block] : strengths(columns, Eigen::all));
    });
    result(group.members, Eigen::all) = sum;
  }
  return result;
}

Matrix BoundaryFit::integrals(const Targets& targets, const MatrixView& weights) const {
  std::vector<Matrix> kept;
  for (const FarView& view : factors_->views)
    kept.emplace_back(Matrix::Zero(std::ssize(view.columns), weights.cols()));
  Matrix near = Matrix::Zero(factors_->columns.size(), weights.cols());
  for (const Cluster& group :
       groups_of(targets.points, kTargetBlock, /*compact=*/kept.size() > 1)) {
    const TargetList own = TargetList::chosen(targets, group.members);
    for_each_seen(group.box, static_cast<int>(kept.size()) - 1, [&](int block, bool far) {
      const std::span<const Index> columns = columns_of(block, far);
      const Matrix sums = transposed_product(factors_->columns.rows(own, columns),
                                             weights(group.members, Eigen::all));
      if (far) {
        kept[block] += sums;
      } else {
        near(columns, Eigen::all) += sums;
      }
    });
  }
  return near + factors_->qr.matrix().expand(std::move(kept));
}

std::size_t BoundaryFit::bytes() const {
  return factors_->qr.bytes() +
         (collocation.points.size() + 2 * collocation.checks.size()) * sizeof(Place) +
         collocation.patches.size() * sizeof(Patch);
}

}  // namespace dtn
