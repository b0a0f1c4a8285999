#include "core/laplace/layout.h"

#include <algorithm>
#include <map>

namespace dtn {
namespace {

constexpr double kChargesPerRadian = 8;
constexpr double kStrongTurn = 0.5;
constexpr double kShareOfDepth = 0.55;
// Relative to the diameter. Any finer, and the rounding of coordinates would show.
constexpr double kFinestSpacing = 1e-10;

}  // namespace

// A row of charges h apart at distance d leaves a ripple of exp(-2π d / h) on the boundary.
Layout::Layout(const Domain& domain, std::vector<Singularity> singularities, double digits,
               std::span<const double> loop_charges, double budget)
    : domain_(&domain),
      singularities_(std::move(singularities)),
      standoff_(1.7 + digits * std::numbers::ln10 / (2 * kPi)) {
  for (const Loop& loop : domain.loops()) {
    Spacing& spacing =
        spacings_.emplace_back(loop.length(), loop.length() / loop_charges[spacings_.size()]);
    double s = 0;
    for (const Chord& chord : loop.chords()) {
      const double arc = chord.edge->arc_length(chord.t0, chord.t1);
      const double radius = arc / (2 * chord.bend);
      if (chord.bend > 0) spacing.demand(s + arc / 2, s + arc / 2, radius / kChargesPerRadian);
      s += arc;
    }
  }
  std::vector<Bounds> territories;
  for (Singularity& singularity : singularities_) {
    singularity.choose_order(digits);
    if (singularity.active()) demand_near(singularity);
    territories.push_back(to_bounds(Box::around(singularity.place.point, singularity.scale / 2)));
  }
  if (!territories.empty()) territories_ = BoxTree(territories);
  settle();
  make_room(budget);
  if (size() > budget) return;
  demand_across_holes();
  for (const Singularity& corner : singularities_) {
    if (corner.turn < -kStrongTurn) demand_across_from(corner);
  }
  settle();
}

// A re-entrant corner has a mirror image behind each wall that it faces.
void Layout::demand_across_from(const Singularity& corner) {
  constexpr int kRays = 9;
  constexpr int kMostSteps = 30;
  for (int k = 0; k < kRays; ++k) {
    const double angle = (kPi - corner.turn) * ((k + 1.0) / (kRays + 1) - 0.5);
    const Point direction = -corner.place.normal * std::polar(1.0, angle);
    double distance = 1e-3 * corner.scale;
    for (int step = 0; step < kMostSteps; ++step) {
      const auto [wall, height] = domain_->nearest(corner.place.point + distance * direction);
      distance -= height;
      if (-height > distance / 20) continue;
      demand_in_front(wall, distance);
      break;
    }
  }
}

// Charges must stand between the boundary and a singularity that is this far behind it.
void Layout::demand_in_front(const Place& place, double depth) {
  Spacing& spacing = spacings_[place.loop];
  const double wanted =
      std::max(kShareOfDepth * depth / standoff_, kFinestSpacing * domain_->diameter());
  if (wanted < spacing.at(place.s)) spacing.demand(place.s, place.s, wanted);
}

// A hole's charges have mirror images behind the other loops.
void Layout::demand_across_holes() {
  const std::span<const Loop> loops = domain_->loops();
  for (std::size_t hole = 1; hole < loops.size(); ++hole) {
    for (const auto [s, width] : spacings_[hole].slots()) {
      const Place site = loops[hole].at(s);
      const Point charge = site.point + standoff_ * width * site.normal;
      for (std::size_t other = 0; other < loops.size(); ++other) {
        Projection image{.height = standoff_ * loops[other].length() / kFewestCharges};
        if (other != hole) loops[other].approach(charge, image);
        if (image.height < 0) demand_in_front(image.place, -image.height);
      }
    }
  }
}

void Layout::demand_near(const Singularity& singularity) {
  const Place& place = singularity.place;
  spacings_[place.loop].demand(place.s, place.s, singularity.scale / standoff_);
  if (singularity.reach == 0) return;
  // The line source is singular at its tip too, and the charges must smooth that over.
  const Projection projection = domain_->nearest(singularity.tip());
  spacings_[projection.place.loop].demand(projection.place.s, projection.place.s,
                                          projection.height / (standoff_ * 1.5));
}

void Layout::add(std::span<const Detail> details) {
  for (const auto& [loop, begin, end, spacing] : details)
    spacings_[loop].demand(begin, end, std::max(spacing, kFinestSpacing * domain_->diameter()));
  settle();
}

void Layout::settle() {
  for (Spacing& spacing : spacings_) spacing.settle();
}

// In a narrow gap charges must stay near their own wall, and so near each other.
void Layout::make_room(double budget) {
  for (bool crowded = true; crowded && size() <= budget; settle()) {
    crowded = false;
    for (int loop = 0; loop < std::ssize(spacings_); ++loop) {
      for (const auto [s, before] : spacings_[loop].slots()) {
        const Place site = domain_->loops()[loop].at(s);
        double after = before;
        while (after > kFinestSpacing * domain_->diameter() &&
               !has_room(site, 1.1 * standoff_ * after)) {
          after *= 0.9;
        }
        if (after == before || in_notch(site)) continue;
        crowded = true;
        const double half = std::min(before / 2, 4 * after);
        spacings_[loop].demand(site.s - half, site.s + half,
                               0.95 * after * std::min(1.0, spacings_[loop].at(s) / before));
      }
    }
  }
}

bool Layout::has_room(const Place& site, double offset) const {
  return domain_->nearest(site.point + offset * site.normal).height >= 0.9 * offset;
}

// The gap closes at a re-entrant corner, so there the line source takes over from the charges.
bool Layout::in_notch(const Place& site) const {
  bool found = false;
  territories_.for_each_meeting(Bounds(to_position(site.point)), [&](int index) {
    const Singularity& corner = singularities_[index];
    const double depth = std::min(corner.reach > 0 ? corner.reach : kInfinity, corner.scale) / 4;
    found |= corner.turn < 0 && length(site.point - corner.place.point) < depth;
  });
  return found;
}

Sources Layout::sources() const {
  Sources result{.scale = domain_->diameter(), .charges = {}, .lines = {}};
  const auto add_charge = [&](const Place& site, double spacing) {
    const double offset = standoff_ * spacing;
    if (has_room(site, offset)) result.charges.push_back(site.point + offset * site.normal);
  };
  for (int loop = 0; loop < std::ssize(spacings_); ++loop) {
    for (const auto [s, width] : spacings_[loop].slots()) {
      add_charge(domain_->loops()[loop].at(s), width);
    }
  }
  for (const Singularity& singularity : singularities_) {
    // Around a convex corner, the row of charges follows an arc.
    const int fan = static_cast<int>(singularity.turn * standoff_ + 0.25);
    for (int k = 0; k < fan; ++k) {
      Place site = singularity.place;
      site.normal *= std::polar(1.0, singularity.turn * ((k + 0.5) / fan - 0.5));
      add_charge(site, spacings_[site.loop].at(site.s));
    }
    const Place& root = singularity.place;
    std::ranges::copy(singularity.cluster(standoff_ * spacings_[root.loop].at(root.s) / 1.5),
                      std::back_inserter(result.charges));
    std::ranges::copy(singularity.line_sources(), std::back_inserter(result.lines));
  }
  return result;
}

double Layout::size() const {
  double total = 0;
  for (const Spacing& spacing : spacings_) total += spacing.count();
  for (const Singularity& singularity : singularities_) {
    if (singularity.active()) total += static_cast<double>(singularity.line_source().size());
  }
  return total;
}

Place Layout::most_crowded() const {
  const auto loop = std::ranges::min_element(
      spacings_, {}, [](const Spacing& spacing) { return spacing.at(spacing.tightest()); });
  return domain_->loops()[loop - spacings_.begin()].at(loop->tightest());
}

std::optional<std::size_t> Layout::singularity_behind(const Place& place) const {
  std::optional<std::size_t> nearest;
  double least = kInfinity;
  territories_.for_each_meeting(Bounds(to_position(place.point)), [&](int i) {
    const Singularity& one = singularities_[i];
    const double distance = length(one.place.point - place.point);
    if (distance < least && distance < 0.5 * std::min(one.scale, one.reach)) {
      least = distance;
      nearest = i;
    }
  });
  return nearest;
}

bool Layout::refine(std::span<const MarkedPatch> marked) {
  bool changed = false;
  std::map<std::size_t, double> digits_missing;
  for (const MarkedPatch& patch : marked) {
    const double digits = std::log10(std::max(1.0, patch.excess));
    if (const auto index = singularity_behind(patch.middle)) {
      digits_missing[*index] = std::max(digits_missing[*index], digits);
    }
    Spacing& spacing = spacings_[patch.middle.loop];
    const double now = spacing.at(patch.middle.s);
    if (now < kFinestSpacing * domain_->diameter()) continue;
    const double margin = 2 * now;
    const double factor = std::min(2.5, 1.25 + 0.2 * digits);
    spacing.demand(patch.begin - margin, patch.end + margin, now / factor);
    changed = true;
  }
  for (const auto& [index, digits] : digits_missing) {
    Singularity& singularity = singularities_[index];
    const bool was_active = singularity.active();
    changed |= singularity.raise_order(digits > 1.5 ? 2 : 1);
    if (!was_active) demand_near(singularity);
  }
  settle();
  return changed;
}

}  // namespace dtn
