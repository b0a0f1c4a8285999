#include "core/laplace/node_misfit.h"

#include <numeric>
#include <random>

#include "core/checkpoint.h"
#include "core/geometry/nodes.h"
#include "core/numerics/skeleton.h"

namespace dtn {
namespace {

// More regions would keep a rough spot's residual nearer to it, but each costs eight dense rows.
constexpr Index kNodesInRegion = 64;
constexpr Index kMostRegions = 16;
// The errors within one stencil are multiples of each other, but for rounding.
constexpr double kDependent = 1e-9;
// Stencils at a side's end amplify a hundred times, and are not to amplify their neighbours'
// errors.
constexpr double kLeastGain = 0.1;

// Some patches in a row. On each, no interpolation error is above its gain times the largest of
// `errors` times the values at `nodes`. The largest gain is 1.
struct Run {
  std::vector<int> nodes;
  Matrix errors;
  Vector gains;
};

// The interpolation's errors at the check points, cut into runs.
class RunCutter {
 public:
  RunCutter(const Operator& op, const Interpolation& nodes)
      : patches_(op.model().collocation.patches),
        scales_(op.model().check_scales()),
        errors_(nodes.interpolation_errors(op.model().collocation.checks)) {
    std::vector<std::vector<Side>> sides;
    for (const Loop& loop : op.domain().loops()) sides.push_back(sides_of(loop));
    for (const Patch& patch : patches_) {
      const std::vector<Side>& own = sides[patch.middle.loop];
      sides_.emplace_back(
          patch.middle.loop,
          std::ranges::upper_bound(own, patch.middle.s, {}, &Side::begin) - own.begin());
      first_checks_.push_back(first_checks_.back() + patch.checks);
    }
  }

  std::vector<Run> cut() const {
    std::vector<Run> runs;
    for (Index first = 0; first < std::ssize(patches_); first += runs.back().gains.size()) {
      checkpoint();
      runs.push_back(longest_run(first));
    }
    return runs;
  }

 private:
  // It keeps to one side, since the next may be sampled far worse, or have data in other units.
  Run longest_run(Index first) const {
    const Index side_end = std::find_if(sides_.begin() + first, sides_.end(),
                                        [&](const auto& side) { return side != sides_[first]; }) -
                           sides_.begin();
    Run longest = run(first, first + 1);
    for (Index end = first + 1; end < side_end;) {
      end = std::min(side_end, end + 1 + (end - first) / 8);  // Few nodes make long runs.
      Run longer = run(first, end);
      const Index rank = longer.errors.rows();
      if (rank > Strips::kRows || (rank > 1 && longer.gains.minCoeff() < kLeastGain)) break;
      longest = std::move(longer);
    }
    return longest;
  }

  Run run(Index first, Index end) const {
    const Index top = first_checks_[first];
    const Index count = first_checks_[end] - top;
    Run result{.nodes = {errors_.innerIndexPtr() + errors_.outerIndexPtr()[top],
                         errors_.innerIndexPtr() + errors_.outerIndexPtr()[top + count]}};
    std::vector<int>& nodes = result.nodes;
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    Matrix errors = Matrix::Zero(std::ssize(nodes), count);
    for (Index i = 0; i < count; ++i) {
      for (SparseRows::InnerIterator entry(errors_, top + i); entry; ++entry)
        errors(std::ranges::lower_bound(nodes, entry.col()) - nodes.begin(), i) = entry.value();
    }
    // Errors that all but cancel are not scaled up.
    const Vector amplifications = errors.colwise().norm().cwiseMax(1);
    errors *= amplifications.cwiseInverse().asDiagonal();
    const Skeleton skeleton = Skeleton::of(errors, kDependent);
    Vector gains = amplifications.cwiseProduct(scales_.segment(top, count));
    gains(skeleton.redundant).array() *=
        skeleton.weights.cwiseAbs().colwise().sum().transpose().array();
    result.gains = Vector::NullaryExpr(end - first, [&](Index p) {
      return gains.segment(first_checks_[first + p] - top, patches_[first + p].checks).maxCoeff();
    });
    const double largest = gains.maxCoeff();
    result.errors = largest * errors(Eigen::all, skeleton.kept).transpose();
    if (largest > 0) result.gains /= largest;
    return result;
  }

  std::span<const Patch> patches_;
  const Vector& scales_;
  SparseRows errors_;
  std::vector<std::pair<int, Index>> sides_;  // Of each patch, by loop and number.
  std::vector<Index> first_checks_{0};
};

// From the values at the nodes to sums of the fit's residual with normal weights: a strip's worth
// for each region. `regions` has the region of each patch.
Matrix residual_sums(const Operator& op, const Interpolation& nodes,
                     std::span<const Index> regions) {
  const BoundaryFit& model = op.model();
  std::vector<Place> places = model.collocation.checks;
  for (const Index node : op.crowded(nodes)) places.push_back(nodes.nodes()[node]);

  std::mt19937_64 random;
  std::normal_distribution<double> normal;
  Matrix weights = Matrix::Zero(std::ssize(places), Strips::kRows * (regions.back() + 1));
  Vector gaps(places.size());
  for (Index i = 0; i < gaps.size(); ++i) {
    const Index patch = op.patch_at(places[i]);
    gaps[i] = model.collocation.patches[patch].check_gap();
    for (double& weight : weights.row(i).segment(Strips::kRows * regions[patch], Strips::kRows))
      weight = normal(random);
  }
  const auto [targets, scales] = model.condition.rows(places, gaps);
  const Matrix fitted = model.data_rows(model.integrals(targets, weights).transpose());
  const Matrix given = weights.transpose() * scales.asDiagonal();
  return fitted * nodes.weights(model.collocation.points) - given * nodes.weights(places);
}

}  // namespace

NodeMisfit::NodeMisfit(const Operator& op, const Interpolation& nodes) {
  std::vector<int> all_nodes(nodes.nodes().size());
  std::iota(all_nodes.begin(), all_nodes.end(), 0);
  std::ranges::copy_if(all_nodes, std::back_inserter(held_nodes_), [&](int node) {
    return !nodes.ignores(node) && op.model().condition.robin_at(nodes.nodes()[node]) == kHeld;
  });

  const std::vector<Run> runs = RunCutter(op, nodes).cut();
  const Index regions =
      std::min({(std::ssize(all_nodes) - 1) / kNodesInRegion + 1, kMostRegions, std::ssize(runs)});
  std::vector<Index> patch_regions;
  std::vector<Eigen::Triplet<double>> shares;
  for (const Run& run : runs) {
    const Index region = strips_.size() * regions / std::ssize(runs);
    regions_.push_back(std::ssize(runs) + region);
    for (const double gain : run.gains) {
      shares.emplace_back(patch_regions.size(), strips_.size(), gain);
      shares.emplace_back(patch_regions.size(), regions_.back(), 1);
      patch_regions.push_back(region);
    }
    strips_.add(run.nodes, run.errors);
  }
  const Matrix sums = residual_sums(op, nodes, patch_regions);
  for (Index first = 0; first < sums.rows(); first += Strips::kRows)
    strips_.add(all_nodes, sums.middleRows(first, Strips::kRows));

  spread_.resize(std::ssize(patch_regions), strips_.size());
  spread_.setFromTriplets(shares.begin(), shares.end());
  if (const Vector& weights = op.influence().drift().weights; weights.size() > 0)
    drifts_ = spread_.transpose() * weights;
}

Matrix NodeMisfit::levels(const MatrixView& values) const {
  Matrix result = strips_.largest_products(values);
  // Even a perfect fit is rounded.
  result.bottomRows(result.rows() - std::ssize(regions_)).rowwise() +=
      2 * kEpsilon * held_sizes(values).transpose();
  return result;
}

Vector NodeMisfit::largest_errors(const MatrixView& levels) const {
  Vector largest = column_sizes(levels.topRows(regions_.size()) + levels(regions_, Eigen::all));
  if (drifts_.size() > 0) largest += transposed_product(levels, drifts_);
  return kPeakAllowance * largest;
}

Vector NodeMisfit::held_sizes(const MatrixView& values) const {
  if (std::ssize(held_nodes_) == values.rows()) return column_sizes(values);
  return column_sizes(values(held_nodes_, Eigen::all));
}

std::size_t NodeMisfit::bytes() const {
  return strips_.bytes() + spread_.nonZeros() * (sizeof(double) + sizeof(int)) +
         held_nodes_.size() * sizeof(Index);
}

}  // namespace dtn
