#include "core/poisson/potential.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "core/numerics/quadrature.h"

namespace dtn {
namespace {

constexpr int kNodes = 24;
constexpr int kTerms = Potential::kMaxDegree + 1;
constexpr int kMoments = 30;
constexpr double kFar = 3;  // In half sides, from the centre.
// The foci of this ellipse are an edge's ends. Inside, the recurrence is stable; outside, Gauss's
// rule is exact.
constexpr double kNearSemiAxis = 1.33;
constexpr Point kI(0, 1);
constexpr std::array kMiddles{Point(1, 0), Point(0, 1), Point(-1, 0), Point(0, -1)};
constexpr Point kStart(1, -1);

using Series = std::array<Point, kTerms>;
// Entry k is ∫ wᵏ ΔP dw / 2π, with w in the square's own coordinates.
using Moments = std::array<Point, kMoments>;

struct Tables {
  GaussRule rule = gauss_legendre(kNodes);
  std::array<std::array<double, kTerms>, kNodes> legendre{};

  Tables() {
    for (int j = 0; j < kNodes; ++j) {
      for (int k = 0; k < kTerms; ++k) legendre[j][k] = std::legendre(k, rule.nodes[j]);
    }
  }
};

const Tables& tables() {
  static const Tables shared;
  return shared;
}

// A polynomial along one edge.
struct Density {
  Series series{};
  std::array<Point, kNodes> weighted{};

  void sample() {
    for (int j = 0; j < kNodes; ++j) {
      weighted[j] =
          tables().rule.weights[j] *
          std::inner_product(series.begin(), series.end(), tables().legendre[j].begin(), Point());
    }
  }

  // ∫ ρ(t) / (t - z) dt over [-1, 1], which is -2 Σ ρ_k Q_k(z).
  Point cauchy(Point z) const {
    Point sum = 0;
    if (length(z - 1.0) + length(z + 1.0) > 2 * kNearSemiAxis) {
      const std::vector<double>& nodes = tables().rule.nodes;
      for (int j = 0; j < kNodes; ++j) sum += weighted[j] / (nodes[j] - z);
      return sum;
    }
    const Point ratio = (z + 1.0) / (z - 1.0);
    Point before(std::log(std::norm(ratio)) / 4, std::arg(ratio) / 2);
    Point q = z * before - 1.0;
    sum = series[0] * before;
    for (int k = 1; k < kTerms; ++k) {
      sum += series[k] * q;
      before =
          std::exchange(q, ((2.0 * k + 1) * z * q - static_cast<double>(k) * before) / (k + 1.0));
    }
    return -2.0 * sum;
  }
};

// One tile's potential at any distance. With ρ = P_x - i P_y and dφ = ρ dw around the edge, it is
//   P(z) [inside] - Re (1/2πi) ∮ φ dw / (w - z) + M₀ ln|z - start|,
// and the same integral of ρ gives its gradient.
class Leaf {
 public:
  explicit Leaf(Potential::Tile tile) : tile_(std::move(tile)) {
    const std::array start{tile_.square.place(kStart)};
    Point phi = tile_.polynomial.evaluate({.points = start})[0];
    for (int edge = 0; edge < 4; ++edge) {
      slopes_[edge] = slope_on(edge);
      // ∫ P_k = (P_{k+1} - P_{k-1}) / (2k + 1)
      Series& integral = values_[edge].series;
      integral[0] = phi;
      for (int k = 0; k + 1 < kTerms; ++k) {
        const Point term = slopes_[edge].series[k] * kI * kMiddles[edge] / (2.0 * k + 1);
        integral[k + 1] += term;
        integral[std::max(k - 1, 0)] += k == 0 ? term : -term;
      }
      values_[edge].sample();
      phi = std::reduce(integral.begin(), integral.end());
    }
  }

  Moments moments() const {
    Moments moments{};
    for (int edge = 0; edge < 4; ++edge) {
      for (int j = 0; j < kNodes; ++j) {
        Point term = slopes_[edge].weighted[j] * kMiddles[edge] / (2 * kPi);
        const Point w = node(edge, j);
        for (Point& moment : moments) moment += std::exchange(term, term * w);
      }
    }
    return moments;
  }

  void accumulate(const Targets& targets, const std::vector<Index>& chosen, double mass,
                  double scale, Vector& sum) const {
    const double half = tile_.square.half_x;
    std::vector<Index> within;
    std::vector<Point> points;
    std::vector<Point> directions;
    for (const Index i : chosen) {
      const Point own = tile_.square.own(targets.points[i]);
      const Point z(off_edge(own.real()), off_edge(own.imag()));
      Point integral = 0;
      for (int edge = 0; edge < 4; ++edge) {
        integral += (targets.derivative() ? slopes_ : values_)[edge].cauchy(
            kI - z * kI * std::conj(kMiddles[edge]));
      }
      integral /= 2 * kPi * kI;
      sum[i] += targets.derivative()
                    ? -(integral * targets.directions[i]).real() / half
                    : mass * std::log(length(z - kStart) * half / scale) - integral.real();
      if (std::max(std::abs(z.real()), std::abs(z.imag())) > 1) continue;
      within.push_back(i);
      points.push_back(targets.points[i]);
      if (targets.derivative()) directions.push_back(targets.directions[i]);
    }
    sum(within) += tile_.polynomial.evaluate({.points = points, .directions = directions});
  }

 private:
  static Point node(int edge, int j) { return kMiddles[edge] * Point(1, tables().rule.nodes[j]); }
  // The potential is continuous there, but its parts are not.
  static double off_edge(double own) { return std::abs(own) == 1 ? own * (1 - kEpsilon) : own; }

  Density slope_on(int edge) const {
    std::vector<Point> points(kNodes);
    for (int j = 0; j < kNodes; ++j) points[j] = tile_.square.place(node(edge, j));
    const auto slope = [&](Point axis) {
      return tile_.polynomial.evaluate(
          {.points = points, .directions = std::vector(kNodes, axis * tile_.square.half_x)});
    };
    const Vector along_x = slope(1);
    const Vector along_y = slope(kI);
    Density density;
    for (int j = 0; j < kNodes; ++j) {
      density.weighted[j] = tables().rule.weights[j] * Point(along_x[j], -along_y[j]);
      for (int k = 0; k + 1 < kTerms; ++k)
        density.series[k] += (k + 0.5) * tables().legendre[j][k] * density.weighted[j];
    }
    return density;
  }

  Potential::Tile tile_;
  std::array<Density, 4> slopes_;
  std::array<Density, 4> values_;
};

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
  std::unique_ptr<Leaf> leaf;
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
    branch.leaf = std::make_unique<Leaf>(std::move(tiles.front()));
    branch.moments = branch.leaf->moments();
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
  const double half = branch.square.half_x;
  const double mass = branch.moments[0].real();
  // The potential is Re (M₀ ln z - Σ M_k z⁻ᵏ / k), and its derivative Σ M_k z⁻ᵏ⁻¹.
  Moments series = branch.moments;
  for (int k = 0; k < kMoments && !targets.derivative(); ++k) series[k] *= k == 0 ? 0 : -1.0 / k;
  std::vector<Index> near;
  for (const Index i : chosen) {
    const Point z = branch.square.own(targets.points[i]);
    if (std::norm(z) < kFar * kFar) {
      near.push_back(i);
      continue;
    }
    const Point inverse = 1.0 / z;
    Point total = 0;
    for (int k = kMoments; k-- > 0;) total = total * inverse + series[k];
    sum[i] += targets.derivative() ? (total * inverse * targets.directions[i]).real() / half
                                   : total.real() + mass * std::log(length(z) * half / scale_);
  }
  if (near.empty()) return;
  if (branch.leaf) branch.leaf->accumulate(targets, near, mass, scale_, sum);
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
