#include "core/data/interpolation.h"

#include <algorithm>

#include "core/data/stencil_curve.h"
#include "core/error.h"
#include "core/geometry/nodes.h"

namespace dtn {
namespace {

using Knots = std::vector<StencilCurve::Knot>;

constexpr int kWidestStencil = 16;
// With this many samples of its own, a side needs no help from its neighbours.
constexpr std::size_t kSelfSufficient = 8;
// With fewer than this, a side cannot judge its own accuracy.
constexpr std::size_t kSparse = 4;

StencilCurve::Range all_of(const Loop& loop) { return {.end = loop.length(), .closed = true}; }

// One way to guess the value at a vertex, and the size of its error for data of size one.
struct Guess {
  Blend value;
  double error = kInfinity;
};

// Taylor's remainder, for data that vary over the length `scale`.
Guess extrapolate(Knots knots, double s, double scale) {
  if (knots.empty()) return {};
  if (knots.size() > kSelfSufficient) {
    if (s <= knots.front().s) {
      knots.resize(kSelfSufficient);
    } else {
      knots.erase(knots.begin(), knots.end() - kSelfSufficient);
    }
  }
  double error = 1;
  for (int order = 1; const auto& knot : knots) error *= std::abs(knot.s - s) / (scale * order++);
  const StencilCurve::Range range{.begin = std::min(s, knots.front().s),
                                  .end = std::max(s, knots.back().s)};
  return {.value = StencilCurve(std::move(knots), range, kWidestStencil).at(s),
          .error = error + 1e-15};
}

// The mean of the guesses, each weighted by its precision.
Blend consensus(std::initializer_list<Guess> guesses) {
  double total = 0;
  for (const Guess& guess : guesses) total += 1 / (guess.error * guess.error);
  Blend mean;
  for (const Guess& guess : guesses) {
    add_scaled(mean, guess.value, 1 / (guess.error * guess.error * total));
  }
  return mean;
}

}  // namespace

class Interpolation::LoopCurves {
 public:
  // `wanted` says for each side whether it is of the knots' kind.
  LoopCurves(const Loop& loop, const Knots& knots, const std::vector<bool>& wanted)
      : sides_(sides_of(loop)), around_(knots, all_of(loop), 4), own_counts_(sides_.size()) {
    if (sides_.front().start == nullptr) {
      curves_.emplace_back(knots, all_of(loop), kWidestStencil);
      own_counts_[0] = knots.size();
      return;
    }
    std::vector<Knots> own(sides_.size());
    for (const auto& knot : knots) own[side_at(knot.s)].push_back(knot);
    std::ranges::transform(own, own_counts_.begin(), &Knots::size);

    const StencilCurve straight(knots, all_of(loop), 2);
    const double scale = loop.length() / 16;
    std::vector<Knots> extended = own;
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      const std::size_t previous = (i + sides_.size() - 1) % sides_.size();
      if (sides_[i].start->kind == Joint::Kind::kCorner &&
          std::min(own[i].size(), own[previous].size()) >= kSelfSufficient) {
        continue;
      }
      if (wanted[i] != wanted[previous] && own[wanted[i] ? i : previous].size() >= kSparse)
        continue;
      // A straight line across the vertex misses the kink that data have there.
      const double spacing = loop.length() / static_cast<double>(knots.size()) / scale;
      const Blend value =
          consensus({extrapolate(own[previous], sides_[previous].end, scale),
                     extrapolate(own[i], sides_[i].begin, scale),
                     Guess{.value = straight.at(sides_[i].begin),
                           .error = spacing * (std::abs(sides_[i].start->turn) + spacing) / 4}});
      attach(extended[previous], {.s = sides_[previous].end, .value = value}, sides_[previous]);
      attach(extended[i], {.s = sides_[i].begin, .value = value}, sides_[i]);
    }
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      const StencilCurve::Range range{.begin = sides_[i].begin, .end = sides_[i].end};
      if (extended[i].empty()) extended[i].push_back({.s = range.begin});  // It is not wanted.
      curves_.emplace_back(std::move(extended[i]), range, kWidestStencil);
    }
  }

  Blend at(double s) const { return curves_[side_at(s)].at(s); }

  Blend rival(double s) const {
    const std::size_t side = side_at(s);
    return (own_counts_[side] < kSparse ? around_ : curves_[side]).without_nearest_knot(s);
  }

 private:
  std::size_t side_at(double s) const {
    return std::ranges::upper_bound(sides_, s, {}, &Side::begin) - sides_.begin() - 1;
  }

  // Adds a vertex's knot, unless a sample is as good as on it.
  static void attach(Knots& knots, StencilCurve::Knot vertex, const Side& side) {
    const double near = 0.05 * (side.end - side.begin) / static_cast<double>(knots.size() + 1);
    if (std::ranges::none_of(knots, [&](auto& k) { return std::abs(k.s - vertex.s) < near; })) {
      knots.insert(vertex.s == side.begin ? knots.begin() : knots.end(), std::move(vertex));
    }
  }

  std::vector<Side> sides_;
  StencilCurve around_;  // Runs around the loop as if it had no vertices.
  std::vector<std::size_t> own_counts_;
  std::vector<StencilCurve> curves_;
};

Interpolation::Interpolation(const Domain& domain, std::span<const Place> nodes, Kinds kinds)
    : domain_(domain), nodes_(nodes.begin(), nodes.end()), kinds_(std::move(kinds)) {
  if (!kinds_) kinds_ = [](const Place& /*place*/) { return 0.0; };
  for (int index = 0; const std::vector<int>& order : order_along_loops(domain, nodes)) {
    const Loop& loop = domain.loops()[index++];
    std::vector<Place> middles;
    for (const Side& side : sides_of(loop)) middles.push_back(loop.at((side.begin + side.end) / 2));
    for (const Place& middle : middles) {
      const std::optional<double> kind = kinds_(middle);
      if (!kind || curves_.contains({middle.loop, *kind})) continue;
      Knots knots;
      for (const int node : order) {
        if (kinds_(nodes[node]) == kind)
          knots.push_back({.s = nodes[node].s, .value = {{.node = node, .weight = 1}}});
      }
      if (knots.empty()) continue;
      std::vector<bool> wanted(middles.size());
      for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = kinds_(middles[i]) == kind;
      curves_[{middle.loop, *kind}] = std::make_unique<LoopCurves>(loop, knots, wanted);
    }
  }
}

Interpolation::~Interpolation() = default;

SparseRows Interpolation::weights(std::span<const Place> places) const {
  return assemble(places, false);
}

SparseRows Interpolation::interpolation_errors(std::span<const Place> places) const {
  return assemble(places, true);
}

SparseRows Interpolation::assemble(std::span<const Place> places, bool minus_rival) const {
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < std::ssize(places); ++row) {
    const std::optional<double> kind = kinds_(places[row]);
    if (!kind) continue;
    const auto found = curves_.find({places[row].loop, *kind});
    if (found == curves_.end()) {
      throw Error(Fault::kData,
                  "there is no node or sample on the edge through {}, or on one like it; add some",
                  domain_.describe(places[row].point));
    }
    const LoopCurves& curves = *found->second;
    Blend blend = curves.at(places[row].s);
    if (minus_rival) add_scaled(blend, curves.rival(places[row].s), -1);
    for (const NodeShare& share : blend) entries.emplace_back(row, share.node, share.weight);
  }
  SparseRows matrix(std::ssize(places), std::ssize(nodes_));
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace dtn
