#include "core/data/stencil_curve.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dtn {
namespace {

// Lopsided stencils amplify noise, so they stay smaller than centred ones.
constexpr int kLopsided = 8;
constexpr double kMaxAmplification = 100;
constexpr int kNone = -1;

}  // namespace

void add_scaled(Blend& sum, const Blend& term, double factor) {
  for (const NodeShare& share : term) {
    sum.push_back({.node = share.node, .weight = factor * share.weight});
  }
}

StencilCurve::StencilCurve(std::vector<Knot> knots, std::optional<double> period, int widest)
    : widest_(widest) {
  if (!period) {
    knots_ = std::move(knots);
    return;
  }
  const int count = static_cast<int>(knots.size());
  for (int i = -widest; i < count + widest; ++i) {
    const int index = (i % count + count) % count;
    const int lap = (i - index) / count;
    knots_.push_back({.s = knots[index].s + *period * lap, .value = knots[index].value});
  }
}

// Depends only on the interval that holds s, so that the curve is continuous.
StencilCurve::Stencil StencilCurve::stencil_at(double s) const {
  const int count = static_cast<int>(knots_.size());
  const int before =
      static_cast<int>(std::ranges::upper_bound(knots_, s, {}, &Knot::s) - knots_.begin());
  const bool between = before > 0 && before < count;
  const int end = std::min(before, count - 1);
  const int neighbour = std::clamp(before == 0 ? 1 : count - 2, 0, count - 1);
  const double test = between ? (knots_[before - 1].s + knots_[before].s) / 2
                              : 1.5 * knots_[end].s - 0.5 * knots_[neighbour].s;
  int size = std::min({std::max(kLopsided, 2 * std::min(before, count - before)), widest_, count});
  for (;; --size) {
    const Stencil stencil{.first = std::clamp(before - size / 2, 0, count - size), .size = size};
    const std::vector<double> weights = lagrange(stencil, test, kNone);
    const double amplification =
        std::accumulate(weights.begin(), weights.end(), 0.0,
                        [](double sum, double w) { return sum + std::abs(w); });
    if (size <= 2 || amplification <= kMaxAmplification) return stencil;
  }
}

std::vector<double> StencilCurve::lagrange(Stencil stencil, double s, int skipped) const {
  const Knot* knots = &knots_[stencil.first];
  std::vector<double> weights(stencil.size, 1.0);
  for (int j = 0; j < stencil.size; ++j) {
    for (int k = 0; k < stencil.size; ++k) {
      if (k != j && k != skipped) weights[j] *= (s - knots[k].s) / (knots[j].s - knots[k].s);
    }
  }
  if (skipped != kNone) weights[skipped] = 0;
  return weights;
}

Blend StencilCurve::blend(Stencil stencil, const std::vector<double>& weights) const {
  Blend sum;
  for (int j = 0; j < stencil.size; ++j) {
    add_scaled(sum, knots_[stencil.first + j].value, weights[j]);
  }
  return sum;
}

Blend StencilCurve::at(double s) const {
  const Stencil stencil = stencil_at(s);
  return blend(stencil, lagrange(stencil, s, kNone));
}

Blend StencilCurve::without_nearest_knot(double s) const {
  const Stencil stencil = stencil_at(s);
  const auto first = knots_.begin() + stencil.first;
  const auto nearest = std::ranges::min_element(
      first, first + stencil.size, {}, [s](const Knot& knot) { return std::abs(knot.s - s); });
  return blend(stencil, lagrange(stencil, s, static_cast<int>(nearest - first)));
}

}  // namespace dtn
