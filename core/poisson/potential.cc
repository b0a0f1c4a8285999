#include "core/poisson/potential.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dtn {
namespace {

constexpr int kMoments = 30;
constexpr double kFar = 3;  // In half sides, from the centre.
constexpr Point kTurn(0, 2 * kPi);
static_assert(Potential::kMaxDegree < kSeriesTerms);

// Entry k is ∫ wᵏ ΔP dw / 2π, with w in the square's own coordinates.
using Moments = std::array<Point, kMoments>;

// The potential of one part of a tile, at any distance. With ρ = P_x - i P_y and dφ = ρ dw around
// its contour, it is
//   P(z) [inside] - Re (1/2πi) ∮ φ dw / (w - z) + M₀ ln|z - start|,
// and the same integral of ρ gives its gradient.
class Leaf {
 public:
  Leaf(const Frame& square, Potential::Part part) : square_(square), part_(std::move(part)) {
    const std::array start{square_.place(part_.contour.front().from())};
    Point phi = part_.polynomial.evaluate({.points = start})[0];
    slopes_.reserve(part_.contour.size());
    values_.reserve(part_.contour.size());
    for (const ContourPanel& panel : part_.contour) {
      const AtNodes<Point> slopes = slopes_on(panel);
      const AtNodes<Point> steps = slopes * panel.velocities();
      slopes_.emplace_back(LegendreSeries<Point>(slopes));
      phi = values_.emplace_back(LegendreSeries<Point>(steps).integral(phi)).series(1.0);

      const AtNodes<Point> points = panel.points();
      AtNodes<Point> terms = steps * series_rule().weights / kTurn;
      for (Point& moment : moments_) {
        moment += terms.sum();
        terms *= points;
      }
    }
  }

  const Moments& moments() const { return moments_; }

  void accumulate(const Targets& targets, const std::vector<Index>& chosen, double scale,
                  Vector& sum) const {
    const double half = square_.half_x;
    const auto& densities = targets.derivative() ? slopes_ : values_;
    std::vector<Index> within;
    std::vector<double> windings;
    std::vector<Point> points;
    std::vector<Point> directions;
    for (const Index i : chosen) {
      const Point z = square_.own(targets.points[i]);
      Point integral = 0;
      double turns = 0;
      for (std::size_t k = 0; k < densities.size(); ++k) {
        const auto [cauchy, angle] = part_.contour[k].integrate(densities[k], z);
        integral += cauchy / kTurn;
        turns += angle / (2 * kPi);
      }
      const double from_start = length(offset_from(z, part_.contour.front().from())) * half;
      sum[i] += targets.derivative()
                    ? -(integral * targets.directions[i]).real() / half
                    : moments_[0].real() * std::log(from_start / scale) - integral.real();
      // On the contour, rounding decides what is inside. The winding number agrees with the
      // integral.
      if (std::abs(turns) < 0.5) continue;
      within.push_back(i);
      windings.push_back(std::round(turns));
      points.push_back(targets.points[i]);
      if (targets.derivative()) directions.push_back(targets.directions[i]);
    }
    sum(within) += part_.polynomial.evaluate({.points = points, .directions = directions})
                       .cwiseProduct(Vector::Map(windings.data(), std::ssize(windings)));
  }

 private:
  AtNodes<Point> slopes_on(const ContourPanel& panel) const {
    const AtNodes<Point> points = square_.center + square_.half_x * panel.points();
    const auto along = [&](Point axis) {
      return part_.polynomial.evaluate(
          {.points = {points.data(), kSeriesTerms},
           .directions = std::vector(kSeriesTerms, axis * square_.half_x)});
    };
    return along(1).array() - Point(0, 1) * along({0, 1}).array();
  }

  Frame square_;
  Potential::Part part_;
  std::vector<ContourPanel::Density> slopes_;
  std::vector<ContourPanel::Density> values_;
  Moments moments_{};
};

// The potential is Re (M₀ ln z - Σ M_k z⁻ᵏ / k), and its derivative Σ M_k z⁻ᵏ⁻¹.
void add_multipole(const Frame& square, Moments series, const Targets& targets,
                   std::span<const Index> chosen, double scale, Vector& sum) {
  // Horner's rule waits on each step, so several targets take theirs together.
  constexpr std::size_t kLanes = 8;
  using Lanes = Eigen::Array<double, kLanes, 1>;
  const double mass = series[0].real();
  for (int k = 0; k < kMoments && !targets.derivative(); ++k) series[k] *= k == 0 ? 0 : -1.0 / k;
  while (!chosen.empty()) {
    const std::span group = chosen.first(std::min(kLanes, chosen.size()));
    chosen = chosen.subspan(group.size());
    Lanes x = Lanes::Zero();
    Lanes y = Lanes::Zero();
    for (Index lane = 0; const Index i : group) {
      const Point inverse = square.half_x / (targets.points[i] - square.center);
      x[lane] = inverse.real();
      y[lane++] = inverse.imag();
    }
    Lanes real = Lanes::Zero();
    Lanes imag = Lanes::Zero();
    for (int k = kMoments; k-- > 0;) {
      const Lanes next = real * x - imag * y + series[k].real();
      imag = real * y + imag * x + series[k].imag();
      real = next;
    }
    for (Index lane = 0; const Index i : group) {
      const Point total(real[lane], imag[lane]);
      const Point offset = targets.points[i] - square.center;
      sum[i] += targets.derivative()
                    ? (total * targets.directions[i] / offset).real()
                    : total.real() + mass * std::log(std::norm(offset) / (scale * scale)) / 2;
      ++lane;
    }
  }
}

// In the parent's coordinates w becomes offset + w / 2. Each pass applies that once more.
void add_to_parent(Moments child, Point offset, Moments& parent) {
  for (int k = 0; k < kMoments; ++k) {
    parent[k] += child[0];
    for (int j = 0; j + k + 1 < kMoments; ++j) child[j] = offset * child[j] + child[j + 1] / 2.0;
  }
}

}  // namespace

struct Potential::Branch {
  Frame square;
  Moments moments{};
  std::vector<int> children;
  std::vector<Leaf> leaves;
};

Potential::Potential(const Frame& root, std::vector<Tile> tiles) : scale_(root.half_x / 2) {
  add_branch(root, std::move(tiles));
}

Potential::Potential(Potential&&) noexcept = default;
Potential& Potential::operator=(Potential&&) noexcept = default;
Potential::~Potential() = default;

int Potential::add_branch(const Frame& square, std::vector<Tile> tiles) {
  Branch branch{.square = square};
  if (tiles.size() == 1 && tiles.front().square.half_x == square.half_x) {
    for (Part& part : tiles.front().parts) {
      const Moments& own = branch.leaves.emplace_back(square, std::move(part)).moments();
      std::ranges::transform(branch.moments, own, branch.moments.begin(), std::plus());
    }
  } else {
    std::array<std::vector<Tile>, 4> quarters;
    for (Tile& tile : tiles) {
      const Point offset = tile.square.center - square.center;
      quarters[(offset.real() > 0 ? 1 : 0) + (offset.imag() > 0 ? 2 : 0)].push_back(
          std::move(tile));
    }
    for (int k = 0; k < 4; ++k) {
      if (quarters[k].empty()) continue;
      branch.children.push_back(add_branch(square.quarter(k), std::move(quarters[k])));
      add_to_parent(branches_.back().moments, square.own(square.quarter(k).center), branch.moments);
    }
  }
  branches_.push_back(std::move(branch));
  return static_cast<int>(branches_.size()) - 1;
}

void Potential::accumulate(const Branch& branch, const Targets& targets,
                           const std::vector<Index>& chosen, Vector& sum) const {
  std::vector<Index> near;
  std::vector<Index> far;
  near.reserve(chosen.size());
  far.reserve(chosen.size());
  const double radius = kFar * branch.square.half_x;
  for (const Index i : chosen)
    (std::norm(targets.points[i] - branch.square.center) < radius * radius ? near : far)
        .push_back(i);
  add_multipole(branch.square, branch.moments, targets, far, scale_, sum);
  if (near.empty()) return;
  for (const Leaf& leaf : branch.leaves) leaf.accumulate(targets, near, scale_, sum);
  for (const int child : branch.children) accumulate(branches_[child], targets, near, sum);
}

Vector Potential::evaluate(const Targets& targets) const {
  std::vector<Index> all(targets.size());
  std::iota(all.begin(), all.end(), 0);
  Vector sum = Vector::Zero(targets.size());
  accumulate(branches_.back(), targets, all, sum);
  return sum;
}

}  // namespace dtn
