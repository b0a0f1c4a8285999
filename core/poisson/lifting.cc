#include "core/poisson/lifting.h"

#include <algorithm>

#include "core/checkpoint.h"

namespace dtn {
namespace {

constexpr std::size_t kMaxTiles = 4000;
// Each tile on the boundary needs a factorisation of its own.
constexpr int kMaxBoundaryFits = 800;
constexpr double kSmallestTile = 1e-10;  // Relative to the root.

// With a margin, and off centre, so that no edge of a tile is likely to run along the boundary.
Frame root_square(const Frame& bounds) {
  const double half = 1.5 * std::max(bounds.half_x, bounds.half_y);
  return {bounds.center + half * Point(0.0137, 0.0219), half, half};
}

}  // namespace

struct Lifting::Entry {
  Frame square;
  Piece piece;
  double weight = 0;
  double weight_on_values = 0;
  bool smallest = false;

  double urgency() const { return piece.final || smallest ? 0 : weight; }
  // Rounding is no fault of the source. Nor is a point that spoils only the gradient beside it.
  double fault() const {
    if (piece.rounded) return 0;
    return smallest ? weight_on_values : weight;
  }
};

// The boundary drains what lies further away than the domain is wide.
double Lifting::reach(const Frame& tile) const {
  return 2 * std::min(std::max(tile.half_x, tile.half_y), inradius_);
}

// The effect on values, and on flux after its allowance.
double Lifting::weight(const Misfit& misfit) const {
  const double side = reach(misfit.tile);
  return misfit.error * side * (side + 10 * inradius_ / kFluxAllowance);
}

Lifting::Lifting(const Region& region, const Fitter& fitter, double tolerance)
    : inradius_(region.inradius()) {
  Piece whole = fitter.whole();
  size_ = std::min(whole.mass / (2 * kPi), whole.largest * inradius_ * inradius_ / 2);
  misfits_ = {{.tile = region.bounds(), .error = whole.error}};
  resolved_ = weight(misfits_.front()) <= tolerance * size_;
  if (!whole.parts.empty() && (resolved_ || whole.final)) {
    evaluate_ = std::bind_front(&Polynomial::evaluate, std::move(whole.parts.front().polynomial));
    return;
  }
  const Frame root = root_square(region.bounds());
  misfits_.clear();
  std::vector<Potential::Tile> tiles;
  for (Entry& entry : refine(fitter, whole, root, tolerance)) {
    const Frame& square = entry.square;
    Piece& piece = entry.piece;
    misfits_.push_back({.tile = square, .error = piece.error});
    if (!piece.parts.empty()) tiles.push_back({.square = square, .parts = std::move(piece.parts)});
  }
  evaluate_ = std::bind_front(&Potential::evaluate,
                              std::make_shared<const Potential>(root, std::move(tiles)));
}

std::vector<Lifting::Entry> Lifting::refine(const Fitter& fitter, const Piece& whole,
                                            const Frame& root, double tolerance) {
  std::vector<Entry> entries;
  int boundary_fits = 0;
  const auto split = [&](const Frame& square) {
    checkpoint();
    for (int k = 0; k < 4; ++k) {
      const Frame quarter = square.quarter(k);
      std::optional<Piece> piece = fitter.tile(quarter);
      if (!piece) continue;
      boundary_fits += piece->on_boundary ? 1 : 0;
      const double error = piece->error;
      entries.push_back({.square = quarter,
                         .piece = std::move(*piece),
                         .weight = weight({quarter, error}),
                         .weight_on_values = error * reach(quarter) * reach(quarter),
                         .smallest = quarter.half_x < kSmallestTile * root.half_x});
    }
  };
  for (int k = 0; k < 4; ++k) split(root.quarter(k));
  while (true) {
    double total = 0;
    double faults = 0;
    double curable = 0;
    double mass = 0;
    double largest = whole.largest;
    for (const Entry& entry : entries) {
      total += entry.weight;
      faults += entry.fault();
      curable += entry.urgency();
      mass += entry.piece.mass;
      largest = std::max(largest, entry.piece.largest);
    }
    size_ = std::min(std::max(mass, whole.mass) / (2 * kPi), largest * inradius_ * inradius_ / 2);
    resolved_ = faults <= tolerance * size_;
    if (total <= tolerance * size_ || curable <= tolerance * size_ / 4 ||
        entries.size() >= kMaxTiles || boundary_fits > kMaxBoundaryFits) {
      return entries;
    }

    std::ranges::sort(entries, {}, &Entry::urgency);
    const double bar = entries.back().urgency() / 8;
    std::vector<Frame> worst;
    while (!entries.empty() && entries.back().urgency() >= bar &&
           entries.size() + 4 * worst.size() < kMaxTiles) {
      worst.push_back(entries.back().square);
      entries.pop_back();
    }
    for (const Frame& square : worst) split(square);
  }
}

Vector Lifting::evaluate(const Targets& targets) const { return evaluate_(targets); }

// Green's function is at most about ln(1 + 4 inradius / d) / 2π at a distance d, and its slope 1 /
// πd.
Vector Lifting::errors(const Targets& targets) const {
  Vector result = Vector::Zero(targets.size());
  for (const auto& [tile, error] : misfits_) {
    const double side = reach(tile);
    const double charge = error * side * side;
    if (!targets.derivative()) {
      result[0] += charge * std::log1p(8 * inradius_ / side) / (2 * kPi);
      continue;
    }
    for (Index i = 0; i < targets.size(); ++i)
      result[i] += charge / (kPi * (tile.distance(targets.points[i]) + side / 2));
  }
  return targets.derivative() ? result : Vector::Constant(targets.size(), result[0]);
}

Point Lifting::worst_point() const {
  return std::ranges::max(misfits_, {}, [&](const Misfit& misfit) { return weight(misfit); })
      .tile.center;
}

}  // namespace dtn
