#include "core/data/stencil_curve.h"

#include <algorithm>
#include <cmath>

namespace dtn {
namespace {

// Lopsided stencils amplify noise, so they stay smaller than centred ones.
constexpr int kLopsided = 8;
constexpr double kMaxAmplification = 100;
// Relative to the gap that a stencil serves. Knots any closer together would amplify noise.
constexpr double kLeastSpacing = 0.6;

}  // namespace

void add_scaled(Blend& sum, const Blend& term, double factor) {
  for (const NodeShare& share : term) {
    sum.push_back({.node = share.node, .weight = factor * share.weight});
  }
}

StencilCurve::StencilCurve(std::vector<Knot> knots, Range range, int widest)
    : range_(range), widest_(widest) {
  const int count = static_cast<int>(knots.size());
  const int overlap = range.closed ? 4 * widest : 0;
  for (int i = -overlap; i < count + overlap; ++i) {
    const int index = (i % count + count) % count;
    const int lap = (i - index) / count;
    knots_.push_back(
        {.s = knots[index].s + (range.end - range.begin) * lap, .value = knots[index].value});
  }
  stencils_.resize(knots_.size() + 1);
  for (int before = overlap; before <= count + overlap; ++before) {
    stencils_[before] = choose_stencil(before);
  }
}

StencilCurve::Stencil StencilCurve::spaced_knots(int first, int step, double spacing) const {
  Stencil chosen;
  for (int i = first; i >= 0 && i < std::ssize(knots_) && std::ssize(chosen) < widest_; i += step) {
    if (chosen.empty() || std::abs(knots_[i].s - knots_[chosen.back()].s) >= spacing) {
      chosen.push_back(i);
    }
  }
  return chosen;
}

StencilCurve::Stencil StencilCurve::choose_stencil(int before) const {
  const bool first = before == 0;
  const bool last = before == std::ssize(knots_);
  const double from = first ? range_.begin : knots_[before - 1].s;
  const double to = last ? range_.end : knots_[before].s;
  // Beyond the last knot, a gap is like the first half of one twice as long.
  const double spacing = kLeastSpacing * (to - from) * (first || last ? 2 : 1);
  const double worst_place = first ? from : last ? to : (from + to) / 2;

  const Stencil left = spaced_knots(before - 1, -1, spacing);
  const Stencil right = spaced_knots(before, 1, spacing);
  const int on_left = static_cast<int>(left.size());
  const int on_right = static_cast<int>(right.size());
  Stencil all(left.rbegin(), left.rend());
  all.insert(all.end(), right.begin(), right.end());
  const int count = on_left + on_right;
  for (int size = std::min({std::max(kLopsided, 2 * std::min(on_left, on_right)), widest_, count});;
       --size) {
    const auto start = all.begin() + std::clamp(on_left - size / 2, 0, count - size);
    Stencil stencil(start, start + size);
    double amplification = 0;
    for (const double weight : lagrange(stencil, worst_place)) amplification += std::abs(weight);
    if (size <= 2 || amplification <= kMaxAmplification) return stencil;
  }
}

const StencilCurve::Stencil& StencilCurve::stencil_at(double s) const {
  // Rounding can put a place on the very end of a loop, whose stencil is that of the gap before.
  auto before = std::ranges::upper_bound(knots_, s, {}, &Knot::s) - knots_.begin();
  if (stencils_[before].empty()) --before;
  return stencils_[before];
}

std::vector<double> StencilCurve::lagrange(const Stencil& stencil, double s) const {
  std::vector<double> weights;
  for (const int j : stencil) {
    double& weight = weights.emplace_back(1);
    for (const int k : stencil) {
      if (k != j) weight *= (s - knots_[k].s) / (knots_[j].s - knots_[k].s);
    }
  }
  return weights;
}

Blend StencilCurve::blend(const Stencil& stencil, double s) const {
  Blend sum;
  for (int j = 0; const double weight : lagrange(stencil, s)) {
    add_scaled(sum, knots_[stencil[j++]].value, weight);
  }
  return sum;
}

Blend StencilCurve::at(double s) const { return blend(stencil_at(s), s); }

Blend StencilCurve::without_nearest_knot(double s) const {
  Stencil stencil = stencil_at(s);
  stencil.erase(
      std::ranges::min_element(stencil, {}, [&](int i) { return std::abs(knots_[i].s - s); }));
  return blend(stencil, s);
}

}  // namespace dtn
